# fish completion for gpuimg. A row is a stage, a word that may follow it, that word's value and its help.

set -g __gpuimg_table \
    @TABLE@

function __gpuimg_offers
    set -l before
    for word in (commandline -opc)[2..]
        test "$word" = : && set before || set -a before $word
    end
    set -l stage gpuimg
    set -q before[1] && set stage $before[1]
    string match -q -- "$stage $before[2]"\t'*' $__gpuimg_table && set stage "$stage $before[2]"

    set -l value -
    set -l offers
    for row in (string match -- "$stage"\t'*' $__gpuimg_table)
        set -l fields (string split \t -- $row)
        set -a offers $fields[2]\t$fields[4]
        test "$fields[2]" = "$before[-1]" && set value $fields[3]
    end

    set -l current (commandline -ct)
    if test "$value" = '?'
        return
    else if test "$value" = /
        __fish_complete_path "$current"
    else if test "$value" != -
        string split ' ' -- $value
    else if string match -q -- '-*' "$offers[1]" && not string match -q -- '-*' "$current"
        __fish_complete_path "$current"
    else
        printf '%s\n' $offers
    end
end

complete -c gpuimg -f -a '(__gpuimg_offers)'
