// The text of what a caller sent. It is refused rather than guessed at, since the caller can be told.
import {isUtf8} from 'node:buffer'
import {createRequire} from 'node:module'
import {namesUtf8} from './utf8.js'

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
export function decodeRequest(bytes: Buffer, {charset = 'utf-8', isXml, mayReplace}: Reading): string {
  if (namesUtf8(charset) && isUtf8(bytes)) return utf8.decode(bytes)
  const {getEncoding} = require('encoding-sniffer/sniffer') as typeof import('encoding-sniffer/sniffer')
  const encoding = getEncoding(bytes, {
    transportLayerEncodingLabel: namesUtf8(charset) ? undefined : charset,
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
  return decodeRequest(Buffer.from(bytes, 'latin1'), reading)
}
