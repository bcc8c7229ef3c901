// From the bytes that a service sent to what they mean: unpacked, and as text.
import {isUtf8} from 'node:buffer'
import {type Duplex, pipeline, Readable} from 'node:stream'
import {constants, createBrotliDecompress, createInflateRaw, createUnzip} from 'node:zlib'
import {parameterOf} from '../support/headers.js'

/** How much of a text is searched for its charset. */
const SAMPLE_BYTES = 64 * 1024
/** The confidence that chardet gives a charset when too few bytes speak for or against it. */
const MERELY_POSSIBLE = 10
const CODINGS = /^(br|deflate|(x-)?gzip|compress)$/
/** An empty body is no error, nor is one that lacks its checksum. */
const LENIENT = {finishFlush: constants.Z_SYNC_FLUSH}

/** The compressions that a Content-Encoding names, the outermost first, if all of them can be undone. */
export function codingsOf(header: unknown): string[] {
  if (typeof header !== 'string') return []
  const codings = header.toLowerCase().split(/\s*,\s*/)
  return codings.length <= 3 && codings.every((coding) => CODINGS.test(coding)) ? codings.reverse() : []
}

export async function unpack(packed: Readable, codings: readonly string[]): Promise<Readable> {
  let body = packed
  for (const coding of codings) {
    const {head, whole} = coding === 'deflate' ? await peek(body, 2) : {head: undefined, whole: body}
    body = pipeline(whole, unpackerFor(coding, head), () => {})
  }
  return body
}

function unpackerFor(coding: string, head: Buffer | undefined): Duplex {
  if (coding === 'br') return createBrotliDecompress({finishFlush: constants.BROTLI_OPERATION_FLUSH})
  return head && head.length >= 2 && !isWrapped(head.readUInt16BE()) ? createInflateRaw(LENIENT) : createUnzip(LENIENT)
}

/** Whether these two bytes begin zlib's wrapper or gzip's. Some servers send "deflate" with neither. */
function isWrapped(mark: number): boolean {
  return mark === 0x1f8b || ((mark & 0x0f00) === 0x0800 && mark % 31 === 0)
}

/** Reads at least `bytes` of a body that has so many. `whole` takes the body's place, and still begins with them. */
export async function peek(body: Readable, bytes: number): Promise<{head: Buffer; whole: Readable}> {
  const source: AsyncIterableIterator<Buffer> = body[Symbol.asyncIterator]()
  const pieces: Buffer[] = []
  for (let length = 0; length < bytes; ) {
    const {done, value} = await source.next()
    if (done) break
    pieces.push(value)
    length += value.length
  }
  async function* all(): AsyncGenerator<Buffer> {
    yield* pieces
    yield* source
  }
  const whole = Readable.from(all(), {objectMode: false}).once('close', () => body.destroy())
  return {head: Buffer.concat(pieces), whole}
}

/** As a browser reads it: by its byte order mark, its header's charset, its own declaration, or else a guess. */
export async function decode(bytes: Buffer, contentType: unknown): Promise<string> {
  const declared = parameterOf(`${contentType}`, 'charset')?.match(/[\w-]+/)?.[0]
  if (declared ? /^utf-?8$/i.test(declared) : isUtf8(bytes)) return new TextDecoder().decode(bytes)
  const [{default: iconv}, {getEncoding}] = await Promise.all([
    import('iconv-lite'),
    import('encoding-sniffer/sniffer'),
  ])
  const isUnknownToBrowsers = declared && !isWebEncoding(declared)
  if (isUnknownToBrowsers && iconv.encodingExists(declared)) return iconv.decode(bytes, declared)
  const encoding = getEncoding(bytes, {
    maxBytes: SAMPLE_BYTES,
    transportLayerEncodingLabel: declared,
    defaultEncoding: declared && !isUnknownToBrowsers ? undefined : await guess(bytes),
  })
  return iconv.encodingExists(encoding) ? iconv.decode(bytes, encoding) : new TextDecoder(encoding).decode(bytes)
}

function isWebEncoding(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label))
  } catch {
    return false
  }
}

async function guess(bytes: Buffer): Promise<string | undefined> {
  if (isUtf8(bytes)) return 'utf-8'
  // A page may begin with a great deal of script, which tells nothing.
  const start = Math.max(0, bytes.findIndex((byte) => byte > 0x7f) - 1024)
  const [best] = (await import('chardet')).analyse(bytes.subarray(start, start + SAMPLE_BYTES))
  return best && best.confidence > MERELY_POSSIBLE ? best.name : undefined
}
