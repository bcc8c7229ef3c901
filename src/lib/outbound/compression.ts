import {pipeline, type Readable, type Transform} from 'node:stream'
import {constants, createBrotliDecompress, createInflateRaw, createUnzip} from 'node:zlib'
import {peek} from './peek.js'

/** The most compressions that one body may have, one within the other. */
export const MAX_CODINGS = 3
const RESPONSE_CODINGS = /^(br|deflate|(x-)?gzip|compress)$/

/** The compressions that a response's Content-Encoding names, the outermost first, if all of them can be undone. */
export function codingsOf(header: unknown): string[] {
  if (typeof header !== 'string') return []
  const codings = header.toLowerCase().split(/\s*,\s*/)
  const isKnown = codings.length <= MAX_CODINGS && codings.every((coding) => RESPONSE_CODINGS.test(coding))
  return isKnown ? codings.reverse() : []
}

/** An empty response is no error, nor is one that lacks its checksum. */
export async function unpackResponse(packed: Readable, codings: readonly string[]): Promise<Readable> {
  let body = packed
  for (const coding of codings) {
    const {head, whole} = coding === 'deflate' ? await peek(body, 2) : {head: undefined, whole: body}
    const start = head && head.length >= 2 ? head : undefined
    body = pipeline(whole, createUnpacker(coding, start, {mayEndEarly: true}), () => {})
  }
  return body
}

/** `head` is how the packed bytes begin, by which the two kinds of "deflate" are told apart. */
export function createUnpacker(coding: string, head: Buffer | undefined, {mayEndEarly = false} = {}): Transform {
  if (coding === 'br') return createBrotliDecompress(mayEndEarly ? {finishFlush: constants.BROTLI_OPERATION_FLUSH} : {})
  const options = mayEndEarly ? {finishFlush: constants.Z_SYNC_FLUSH} : {}
  return coding === 'deflate' && head && !isWrapped(head) ? createInflateRaw(options) : createUnzip(options)
}

/** Whether these bytes begin gzip's wrapper or zlib's, which has its method, 8, and a check. Some senders use neither. */
function isWrapped([first = 0, second]: Buffer): boolean {
  if (first === 0x1f) return second === undefined || second === 0x8b
  return first % 16 === 8 && (second === undefined || (first * 256 + second) % 31 === 0)
}
