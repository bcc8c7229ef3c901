export const SHELLS = ['bash', 'zsh'] as const
export type Shell = (typeof SHELLS)[number]

/** Each script hands the line to the hidden command `complete`, and offers file names when that has nothing. */
export function scriptFor(shell: Shell, bin: string): string {
  if (shell === 'bash') {
    return `_${bin}() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(${bin} complete bash -- "\${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}
complete -o default -F _${bin} ${bin}`
  }
  return `(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
_${bin}() {
  local -a found
  found=(\${(f)"$(${bin} complete zsh -- "\${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)"})
  if (( $#found )); then compadd -V ${bin} -- $found; else _files; fi
}
compdef _${bin} ${bin}`
}
