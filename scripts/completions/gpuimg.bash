# bash completion for gpuimg. A row is a stage, a word that may follow it, that word's value and its help.

_gpuimg_table() {
    printf '%s\n' \
        @TABLE@
}

_gpuimg() {
    # Not COMP_WORDS, which splits gpu:all at its colon and so cannot tell that from the end of a stage.
    local line=${COMP_LINE:0:COMP_POINT} words current='' table offers
    read -ra words <<<"${line##* : }"
    [[ $line == *" : "* ]] || words=("${words[@]:1}")
    if [[ $line != *" " ]]; then
        current=${words[-1]}
        unset 'words[-1]'
    fi

    table=$(_gpuimg_table)
    local stage=${words[0]:-gpuimg} previous=${words[*]: -1} value
    if ((${#words[@]} > 1)) && [[ $table == *$'\n'"$stage ${words[1]}"$'\t'* ]]; then
        stage+=" ${words[1]}"
    fi
    value=$(awk -F '\t' -v stage="$stage" -v word="$previous" '$1 == stage && $2 == word { print $3 }' <<<"$table")
    offers=$(awk -F '\t' -v stage="$stage" '$1 == stage { print $2 }' <<<"$table")

    COMPREPLY=()
    if [[ $value == "?" ]]; then
        compopt +o default 2>/dev/null
        return 0
    elif [[ $value == / || (${value:--} == - && $offers == -* && $current != -*) ]]; then
        return 0 # to file names
    elif [[ ${value:--} != - ]]; then
        offers=$value
    fi
    mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$current")
    if [[ $current == *:* && $COMP_WORDBREAKS == *:* ]]; then
        COMPREPLY=("${COMPREPLY[@]#*:}")
    fi
}

complete -o default -F _gpuimg gpuimg
