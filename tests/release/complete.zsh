# usage: zsh complete.zsh DIRECTORY LINE
# Types LINE and a tab at a real zsh that finds its completions in DIRECTORY, and prints the matches.
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D"
zpty -w shell 'compadd() {
    local -a found
    (( ${@[(I)-[OAD]]} )) || { builtin compadd -O found "$@"; (( $#found )) && printf "\n=%s=\n" $found }
    builtin compadd "$@"
}; finish() { zle complete-word; kill -KILL $$ }; zle -N finish; bindkey "^I" finish; echo re""ady'
zpty -r shell line '*ready*'
zpty -w -n shell "$2"$'\t'
while zpty -r shell line; do
    [[ $line =~ '^=(.*)=' ]] && print -r -- $match[1]
done
true
