import {isUtf8} from 'node:buffer'
import {createRequire} from 'node:module'
import {parameterOf} from '../../support/headers.js'

const require = createRequire(import.meta.url)

const utf8 = new TextDecoder()
const BYTE_ORDER_MARK_BYTES = 3

export interface Reading {
  /** What the sender declared. */
  readonly charset?: string
  /** Whether the text may name its own charset, as XML does. */
  readonly isXml?: boolean
  /** Whether bytes that make no letter may be replaced, because they are also kept as they came. */
  readonly mayReplace?: boolean
}

/** Throws if the bytes are not in their charset, which is UTF-8 unless something says otherwise. */
export function decodeText(bytes: Buffer, {charset = 'utf-8', isXml, mayReplace}: Reading): string {
  if (/^utf-?8$/i.test(charset) && isUtf8(bytes)) return utf8.decode(bytes)
  const {getEncoding} = require('encoding-sniffer/sniffer') as typeof import('encoding-sniffer/sniffer')
  const encoding = getEncoding(bytes, {
    transportLayerEncodingLabel: /^utf-?8$/i.test(charset) ? undefined : charset,
    defaultEncoding: 'utf-8',
    maxBytes: isXml ? undefined : BYTE_ORDER_MARK_BYTES,
  })
  try {
    const decoder = new TextDecoder(encoding, {fatal: !mayReplace})
    // Unless it streams, Node 20 reads windows-1252 as ISO-8859-1, which lacks the euro sign and curly quotes.
    return decoder.decode(bytes, {stream: true}) + decoder.decode()
  } catch (cause) {
    throw new Error(`Its text is not ${encoding}. Name its charset in the Content-Type header`, {cause})
  }
}

/** Decodes text with `%F6` escapes, which is given with one character for each byte. */
export function decodeEscaped(text: string, reading: Reading): string {
  if (!/[%\x80-\xff]/.test(text)) return text
  const bytes = text.replace(/(?:%[\da-f]{2}){1,999}/gi, (run) =>
    Buffer.from(run.replaceAll('%', ''), 'hex').toString('latin1'),
  )
  return decodeText(Buffer.from(bytes, 'latin1'), reading)
}

export function mediaTypeOf(contentType: string | undefined): string {
  return contentType?.split(';', 1)[0]?.trim().toLowerCase() ?? ''
}

/** A name in a Content-Disposition header. Browsers send it in UTF-8, and older clients in the Latin-1 of HTTP. */
export function nameIn(disposition: string | undefined, key: 'name' | 'filename'): string | undefined {
  const [, charset, escaped] = /^([^']*)'[^']*'(.*)/.exec(parameterOf(disposition, `${key}*`) ?? '') ?? []
  if (escaped) return decodeEscaped(escaped, {charset, mayReplace: true})
  const name = parameterOf(disposition, key)
  const bytes = Buffer.from(name ?? '', 'latin1')
  return name && isUtf8(bytes) ? bytes.toString() : name
}
