import type {Shell} from './scripts.js'

/** A command line up to the cursor. Unlike a whole one, it may end inside a word or a quotation. */
export interface Line {
  /** The finished words, without the program's name. */
  readonly words: string[]
  readonly current: string
  readonly openQuote?: string
}

export function splitLine(text: string): Line {
  const words: string[] = []
  let current: string | undefined
  let openQuote: string | undefined
  for (let at = 0; at < text.length; at++) {
    const character = text[at] as string
    if (character === openQuote) openQuote = undefined
    else if (character === '\\' && openQuote !== "'") current = (current ?? '') + (text[++at] ?? '')
    else if (openQuote || !/['"\s]/.test(character)) current = (current ?? '') + character
    else if (/['"]/.test(character)) [openQuote, current] = [character, current ?? '']
    else if (current !== undefined) {
      words.push(current)
      current = undefined
    }
  }
  return {words: words.slice(1), current: current ?? '', openQuote}
}

/** zsh quotes what it inserts. bash inserts text as it is, and only from the last colon or equals sign typed. */
export function insertable(candidate: string, {current, openQuote}: Line, shell: Shell): string {
  if (shell === 'zsh') return candidate
  if (openQuote) {
    const quoted = candidate.slice(/^--[\w-]+=/.exec(current)?.[0].length)
    return openQuote === "'"
      ? quoted.replaceAll("'", `'\\''`)
      : quoted.replace(/["$`\\]/g, '\\$&').replaceAll('!', '"\\!"')
  }
  return candidate.slice(current.search(/[^:=]*$/)).replace(/[^\p{L}\p{N}_@%+=:,./-]/gu, '\\$&')
}
