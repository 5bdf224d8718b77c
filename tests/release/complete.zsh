# usage: zsh complete.zsh DIRECTORY LINE
# Types LINE and a tab at a real zsh that finds its completions in DIRECTORY, and prints the matches.
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D"
zpty -w shell 'compadd() {
    local -a found
    (( ${@[(I)-[OAD]]} )) || { builtin compadd -O found "$@"; (( $#found )) && printf "\n=%s=\n" $found }
    builtin compadd "$@"
}; comppostfuncs=(exit)'
zpty -w -n shell "$2"$'\t'
zpty -r shell | tr -d '\r' | sed -n 's/^=\(.*\)=$/\1/p'
