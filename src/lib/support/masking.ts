import escapeRegExp from 'lodash-es/escapeRegExp.js'

export const MASK = '[redacted]'

/** This much of a secret is masked where the text ends inside it. */
const HEAD_LENGTH = 6
/** This much is masked wherever it stands, as services shorten what they quote. */
const TELLING_LENGTH = 16
/** What may follow a cut: the start of an escape, or an ellipsis. */
const CUT = /(?:[%\\&][\w#]{0,7})?(?:…|\.\.\.)?$/y
const SHORT_ESCAPES: Record<string, string> = {'\n': 'n', '\r': 'r', '\t': 't'}

export type Masker = (text: string) => string

/** Masks a secret in texts, whichever of its signs are escaped for a URL, JSON or HTML, once or again. */
export function maskerOf(secret: string): Masker {
  const [inJson, characters] = [JSON.stringify(secret).slice(1, -1), [...secret]]
  // Letters and digits are never escaped, so most texts are ruled out without a pattern.
  const telltale = /[a-z\d]+/i.exec(secret.slice(0, HEAD_LENGTH))?.[0] ?? ''
  let head: RegExp | undefined
  return (text) => {
    if (!text.includes(telltale)) return text
    head ??= new RegExp(characters.slice(0, HEAD_LENGTH).map(spellingsOf).join(''), 'g')
    // The two plain spellings come first, since a secret may itself hold what looks like an escape.
    return maskEscaped(text.replaceAll(inJson, MASK).replaceAll(secret, MASK), head, characters)
  }
}

function maskEscaped(plain: string, head: RegExp, characters: readonly string[]): string {
  let [masked, copied] = ['', 0]
  for (let found = head.exec(plain); found; found = head.exec(plain)) {
    const end = endOfSecret(plain, head.lastIndex, characters)
    if (end !== undefined) [masked, copied] = [masked + plain.slice(copied, found.index) + MASK, end]
    head.lastIndex = end ?? found.index + 1
  }
  return masked + plain.slice(copied)
}

/** Follows a secret on from its head, and says where it ends if enough of it is there. */
function endOfSecret(text: string, afterHead: number, characters: readonly string[]): number | undefined {
  let [at, count] = [afterHead, HEAD_LENGTH]
  for (; count < characters.length; count++) {
    const character = characters[count] as string
    const next = isPlain(character) ? text[at] === character && at + 1 : endOfMatch(spellingsOf(character), text, at)
    if (!next) break
    at = next
  }
  return count >= Math.min(characters.length, TELLING_LENGTH) || endOfMatch(CUT, text, at) ? at : undefined
}

function endOfMatch(pattern: string | RegExp, text: string, at: number): number | undefined {
  const sticky = new RegExp(pattern, 'y')
  sticky.lastIndex = at
  return sticky.test(text) ? sticky.lastIndex : undefined
}

function isPlain(character: string): boolean {
  return /^[a-z\d]$/i.test(character)
}

function spellingsOf(character: string): string {
  if (isPlain(character)) return character
  const point = character.codePointAt(0) as number
  const units = character.split('').map((unit) => unit.charCodeAt(0))
  const backslashes = '\\\\{1,8}'
  const spellings = [
    [...Buffer.from(character)].map((byte) => `%(?:25)?${hexPattern(byte, 2)}`).join(''),
    units.map((unit) => `${backslashes}(?:u${hexPattern(unit, 4)}|x${hexPattern(unit, 2)})`).join(''),
    `&(?:amp;)?(?:#0{0,4}${point}|#[xX]0{0,4}${hexPattern(point, 1)}|[a-zA-Z]{2,8});`,
    backslashes + (SHORT_ESCAPES[character] ?? escapeRegExp(character)),
    character === ' ' ? '[ +]' : escapeRegExp(character),
  ]
  return `(?:${spellings.join('|')})`
}

function hexPattern(value: number, digits: number): string {
  const hex = value.toString(16).padStart(digits, '0')
  return hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`)
}
