#compdef gpuimg
# A row is a stage, a word that may follow it, that word's value and its help.

local -a table before fields offers
table=(
    @TABLE@
)

before=("${(@)words[2,CURRENT-1]}")
before=("${(@)before[${before[(Ie):]}+1,-1]}")
local stage=${before[1]:-gpuimg} tab=$'\t' value=- row
[[ -n ${table[(r)${(b)stage} ${(b)before[2]}$tab*]} ]] && stage+=" $before[2]"
for row in "${(@M)table:#$stage$tab*}"; do
    fields=("${(@ps:\t:)row}")
    offers+=("$fields[2]:$fields[4]")
    [[ $fields[2] == "$before[-1]" ]] && value=$fields[3]
done

if [[ $value == '?' ]]; then
    _message -e value value
elif [[ $value == / || ($value == - && $offers[1] == -* && $PREFIX != -*) ]]; then
    _files
elif [[ $value != - ]]; then
    compadd -- ${=value}
else
    _describe word offers
fi
