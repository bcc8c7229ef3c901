/** PostgreSQL's own rules for where quotes and comments end, which decide whether a value stays a value. */

export type Token = {readonly text: string} & (
  | {readonly kind: 'code' | 'blank' | 'string' | 'escapeString' | 'name'}
  | {readonly kind: 'dollarString'; readonly tag: string}
  | {readonly kind: 'placeholder'; readonly position: number; readonly filter: string}
)

export type Placeholder = Extract<Token, {kind: 'placeholder'}>

export const LIST_FILTERS = [':csv', ':list']
export const NAMED_FILTER = /:(?:name|alias|csv|list|json|raw|value)\b/.source
/** `~`, `^` and `#` are operators too, and are taken for filters only where no operand follows. */
const SHORT_FILTER = /~(?=\()|[~^#](?=[,).;]|$|\s(?!\s*[-'$\d]))/.source
const LETTER = /A-Za-z_\x80-\uffff/.source
/** A string goes on, with the same rules, after a line break and another quote. */
const CONTINUATION = /'[ \t\f\v]*(?:--[^\n\r]*)?[\n\r](?:[ \t\n\r\f\v]|--[^\n\r]*[\n\r])*'/.source

function patternFor(escapePrefix: string): RegExp {
  const kinds = [
    `(?<escapeString>${escapePrefix}'[^'\\\\]*(?:(?:\\\\.|''|${CONTINUATION})[^'\\\\]*)*'?)`,
    /(?<string>'[^']*(?:''[^']*)*'?)|(?<name>"[^"]*(?:""[^"]*)*"?)/.source,
    /(?<blank>[ \t\n\r\f\v]+|--[^\n\r]*|\/\*)/.source,
    `(?<tag>\\$(?:[${LETTER}][${LETTER}\\d]*)?\\$).*?(?:\\k<tag>|$)`,
    `\\$(?<position>[1-9]\\d*)(?<filter>${NAMED_FILTER}|${SHORT_FILTER})?`,
    `[${LETTER}][${LETTER}\\d$]*|.`,
  ]
  return new RegExp(kinds.join('|'), 'sy')
}

const STANDARD = patternFor('[eE]')
const WITH_BACKSLASH_ESCAPES = patternFor('[eE]?')
const PLAIN_KINDS = ['escapeString', 'string', 'name', 'blank'] as const

export function* tokensOf(sql: string, hasBackslashEscapes: boolean): Generator<Token> {
  const pattern = hasBackslashEscapes ? WITH_BACKSLASH_ESCAPES : STANDARD
  for (let at = 0; at < sql.length; ) {
    pattern.lastIndex = at
    const {0: match, groups = {}} = pattern.exec(sql) as RegExpExecArray
    const text = match === '/*' ? sql.slice(at, endOfComment(sql, at)) : match
    const {tag, position, filter = ''} = groups
    if (tag) yield {kind: 'dollarString', text, tag}
    else if (position) yield {kind: 'placeholder', text, position: Number(position), filter}
    else yield {kind: PLAIN_KINDS.find((kind) => groups[kind]) ?? 'code', text}
    at += text.length
  }
}

/** Block comments nest. */
function endOfComment(sql: string, start: number): number {
  let depth = 0
  for (const {0: mark, index} of sql.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark === '/*' ? 1 : -1
    if (depth === 0) return start + index + mark.length
  }
  return sql.length
}

/** The tokens up to and including the first semicolon. */
export function firstStatement(sql: string, hasBackslashEscapes: boolean): Token[] {
  const tokens: Token[] = []
  for (const token of tokensOf(sql, hasBackslashEscapes)) {
    tokens.push(token)
    if (token.text === ';') break
  }
  return tokens
}

export const isBlank = ({kind, text}: Token): boolean => kind === 'blank' || text === ';'

/** Those outside quotes and comments. */
export function placeholdersOf(sql: string): Placeholder[] {
  return [...tokensOf(sql, false)].filter((token) => token.kind === 'placeholder')
}
