import {decodeEscaped, decodeRequest, type Reading} from '../../outbound/charsets/requests.js'
import {type Json, setOwn} from '../../support/json.js'

/** Far deeper than real data, and far from where serializing would overflow the stack. */
export const MAX_BODY_DEPTH = 256
export const TOO_DEEP = `It is nested more than ${MAX_BODY_DEPTH} levels deep`

/** A kind of body that is parsed in memory. */
export interface Format {
  read(bytes: Buffer, reading: Reading): string
  /** About how many values parsing would make, found without making them. */
  count(text: string): number
  parse(text: string, reading: Reading): Json | Promise<Json>
}

const json: Format = {
  read: decodeRequest,
  count(text) {
    let count = 0
    let isInString = false
    for (let at = 0; at < text.length; at++) {
      const character = text[at]
      if (character === '\\') at++
      else if (character === '"') isInString = !isInString
      else if (!isInString && (character === ',' || character === '[' || character === '{')) count++
    }
    return count
  },
  parse: (text) => JSON.parse(text),
}

const plainText: Format = {read: decodeRequest, count: () => 1, parse: (text) => text}

const xml: Format = {
  read: (bytes, reading) => decodeRequest(bytes, {...reading, isXml: true}),
  count: (text) => countMatches(text, /<[^/]|=\s*["']/g),
  async parse(text) {
    const {parseStringPromise} = await import('xml2js')
    // An open element takes much memory, so the depth is checked as they open and close.
    let depth = 0
    const open = (name: string): string => {
      if (++depth > MAX_BODY_DEPTH) throw new Error(TOO_DEEP)
      return name.toLowerCase()
    }
    const close = (_path: string, _earlier: unknown, element: unknown): unknown => {
      depth--
      return element
    }
    return parseStringPromise(text, {
      normalize: true,
      explicitArray: false,
      tagNameProcessors: [open],
      validator: close,
    })
  },
}

/** A form's charset is that of the bytes behind its escapes, so each name and value is decoded on its own. */
const form: Format = {
  read: (bytes) => bytes.toString('latin1').replace(/^\xef\xbb\xbf/, ''),
  count: (text) => countMatches(text, /&/g),
  parse(text, given) {
    const reading = {...given, charset: given.charset ?? /(?:^|&)_charset_=([\w-]+)/.exec(text)?.[1]}
    const decode = (escaped: string): string => decodeEscaped(escaped.replaceAll('+', ' '), reading)
    const fields: Fields = {}
    for (const [, name = '', value = ''] of text.matchAll(/(?=[^&])([^&=]*)=?([^&]*)/g)) {
      addField(fields, decode(name), decode(value))
    }
    return fields
  },
}

export function formatOf(mediaType: string): Format | undefined {
  if (mediaType === 'application/json') return json
  if (mediaType === 'application/x-www-form-urlencoded') return form
  if (mediaType === 'text/plain') return plainText
  return /[/+]xml$/.test(mediaType) ? xml : undefined
}

function countMatches(text: string, pattern: RegExp): number {
  let count = 0
  while (pattern.test(text)) count++
  return count
}

export type Fields = Record<string, string | string[]>

/** A name that is given more than once gets a list. */
export function addField(fields: Fields, name: string, value: string): void {
  const earlier = Object.hasOwn(fields, name) ? fields[name] : undefined
  if (Array.isArray(earlier)) earlier.push(value)
  else setOwn(fields, name, earlier === undefined ? value : [earlier, value])
}
