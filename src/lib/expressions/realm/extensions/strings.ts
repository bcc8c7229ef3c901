import {ask} from '../bridge.js'
import {buffer, luxon} from '../libraries.js'
import {ExtensionError, type Extensions, fromEpoch, isEpochUnit, parseDateTime} from './shared.js'

const HOST = String.raw`(?:localhost|(?:\d{1,3}\.){3}\d{1,3}|(?:[\w-]+\.)+[a-z]{2,})`
const REST = String.raw`(?::\d{1,5})?(?:[/?#]\S*)?`
const URL_IN_TEXT = new RegExp(String.raw`(?:https?|ftp)://${HOST}(?::\d{1,5})?\S*`, 'i')
const WHOLE_URL = new RegExp(`^(?:https?|ftp)://${HOST}${REST}$`, 'i')
const DOMAIN = new RegExp(`^${HOST}${REST}$`, 'i')
const DOMAIN_OF_URL = new RegExp(String.raw`^(?:(?:https?|ftp)://)?(?:mailto:)?(?:[^\s/@]*@)?(${HOST})${REST}$`, 'i')
const WORD = String.raw`[^<>()[\]\\.,;:\s@"]+`
const EMAIL = new RegExp(
  String.raw`(?:${WORD}(?:\.${WORD})*|".+")@(\[(?:\d{1,3}\.){3}\d{1,3}\]|(?:[a-z\d-]+\.)+[a-z]{2,})`,
  'i',
)
const CURRENCY_SIGNS = /\p{Sc}/gu

const HASHES = new Map(['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512'].map((name) => [name, name]))
HASHES.set('sha3', 'sha3-512')

/** Applied in order. They are fitted to what n8n gives, which is not what a Markdown parser would. */
const MARKDOWN: readonly [RegExp, string][] = [
  [/^([ \t]*)(?:[*+-]|\d\.)\s+/gm, '$1'],
  [/\n={2,}/g, '\n'],
  [/~~/g, ''],
  [/```.*\n/g, ''],
  [/<[^>]*>/g, ''],
  [/\[\^.+?\](?:: .*$)?/g, ''],
  [/\s*\[[^\]]*\]: .*$/g, ''],
  [/!\[.*?\][[(].*?[\])]/g, ''],
  [/\[(.*?)\][[(].*?[\])]/g, '$1'],
  [/>/g, ''],
  [/^#{1,6}\s*([^#]*)#{0,6}/gm, '$1'],
  [/([*_]{1,3})(\S.*?\S)\1/g, '$2'],
  [/`(.+?)`/g, '$1'],
  [/\n{3,}/g, '\n\n'],
]

const isEmail = (text: string): boolean => EMAIL.test(text) && !text.includes(' ')
const base64Encode = (text: string): string => buffer().Buffer.from(text).toString('base64')

function numberOr(value: number, kind: string): number {
  if (Number.isNaN(value)) throw new ExtensionError(`cannot convert to ${kind}`)
  return value
}

const toInt = (text: string, radix?: number): number =>
  numberOr(Number.parseInt(text.replace(CURRENCY_SIGNS, ''), radix), 'integer')

function toFloat(text: string): number {
  if (text.includes(',')) throw new ExtensionError('cannot convert to float, expected . as decimal separator')
  return numberOr(Number.parseFloat(text.replace(CURRENCY_SIGNS, '')), 'float')
}

export const STRINGS: Extensions<string> = {
  base64Encode,
  base64Decode: (text) => buffer().Buffer.from(text, 'base64').toString(),
  urlEncode: (text, keepsStructure = false) => (keepsStructure ? encodeURI(text) : encodeURIComponent(text)),
  urlDecode: (text, keepsStructure = false) => (keepsStructure ? decodeURI(text) : decodeURIComponent(text)),
  hash(text, algorithm: string = 'md5') {
    if (algorithm.toLowerCase() === 'base64') return base64Encode(text)
    const name = HASHES.get(algorithm.toLowerCase())
    if (!name)
      throw new ExtensionError(`Unknown algorithm ${algorithm}. Available algorithms are: ${[...HASHES.keys()]}`)
    return ask('hash', name, text)
  },

  extractDomain: (text) => (isEmail(text) ? EMAIL : DOMAIN_OF_URL).exec(text)?.[1],
  extractEmail: (text) => EMAIL.exec(text)?.[0],
  extractUrl: (text) => URL_IN_TEXT.exec(text)?.[0],
  extractUrlPath(text) {
    const match = /^[a-z][a-z\d+.-]*:\/\/[^/?#]+([^?#]*)/i.exec(text)
    return match ? match[1] || '/' : undefined
  },
  isDomain: (text) => DOMAIN.test(text),
  isEmail,
  isUrl: (text) => WHOLE_URL.test(text),
  isNumeric: (text) => !text.includes(' ') && ![Number(text), Number.parseFloat(text)].some(Number.isNaN),
  isEmpty: (text) => text === '',
  isNotEmpty: (text) => text !== '',
  length: (text) => text.length,

  quote: (text, mark: string = '"') =>
    `${mark}${text.replaceAll('\\', '\\\\').replaceAll(mark, () => `\\${mark}`)}${mark}`,
  removeMarkdown: (text) => MARKDOWN.reduce((rest, [pattern, kept]) => rest.replace(pattern, kept), text),
  removeTags: (text) => text.replace(/<[^>]*>?/g, ''),
  replaceSpecialChars: (text) => ask('transliterate', text),
  toSentenceCase: (text) =>
    text.toLowerCase().replace(/[^.!?]+/g, (sentence) => sentence.replace(/\p{L}/u, (first) => first.toUpperCase())),
  toSnakeCase: (text) =>
    text
      .toLowerCase()
      .replace(/[ -]/g, '_')
      .replace(/[!-/:-@[-^`{-~]/g, ''),
  toTitleCase: (text) => ask('titleCase', text),

  parseJson(text) {
    try {
      return JSON.parse(text)
    } catch {
      throw new ExtensionError(
        text.includes("'") ? "Parsing failed. Check you're using double quotes" : 'Parsing failed',
      )
    }
  },
  toJsonString: (text) => JSON.stringify(text),
  toBoolean: (text) => !['', 'false', 'no', '0'].includes(text.toLowerCase()),
  toNumber: (text) => numberOr(Number(text), 'number'),
  toInt,
  toWholeNumber: toInt,
  toFloat,
  toDecimalNumber: toFloat,
  toDate(text) {
    const date = new Date(text)
    numberOr(date.getTime(), 'date')
    return date
  },
  toDateTime(text, format?: string) {
    if (format) return isEpochUnit(format) ? fromEpoch(Number(text), format) : luxon().DateTime.fromFormat(text, format)
    const parsed = parseDateTime(text)
    if (!parsed.isValid) throw new ExtensionError('cannot convert to Luxon DateTime')
    return parsed
  },
}
