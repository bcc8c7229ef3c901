import type {IncomingMessage} from 'node:http'
import {pipeline, Readable, Transform} from 'node:stream'
import {createUnpacker, MAX_CODINGS} from '../../outbound/compression.js'
import {messageOf} from '../../support/errors.js'
import {HttpError, TooLarge} from '../refusals.js'

/** A body may unpack to this much whatever its own size, and beyond that to a multiple which real data stays far below. */
const FREE_UNPACKED_BYTES = 4 * 2 ** 20
const MAX_UNPACKING_RATIO = 250

const CODINGS = new Set(['gzip', 'x-gzip', 'deflate', 'br'])
const OTHER_CODINGS = new Set(['zstd', 'compress', 'x-compress', 'bzip2', 'xz', 'lzma', 'lz4', 'snappy'])

export function unparsable(cause: unknown): HttpError {
  return new HttpError(422, 'Failed to parse request body', messageOf(cause))
}

export function tooLarge(limit: number, fileLimit?: number): HttpError {
  return new TooLarge(limit, fileLimit)
}

export function readBytes(request: IncomingMessage, limit: number): Promise<Buffer> {
  // Node holds a plain body to its declared length, so only the others need counting.
  const isPlain = !request.headers['content-encoding'] && Number(request.headers['content-length']) <= limit
  const content = isPlain ? request : limited(request, limit)
  return new Promise((resolve, reject) => {
    const pieces: Buffer[] = []
    const take = (piece: Buffer): void => void pieces.push(piece)
    content.on('data', take).on('error', reject)
    content.once('end', () => {
      // The request lives for as long as its caller waits, and would keep the body alive through its listeners.
      content.off('data', take).off('error', reject)
      resolve(pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces))
    })
  })
}

/** The unpacked body, failing once it passes `limit`. The rest is then discarded, so the caller can hear why. */
export function limited(request: IncomingMessage, limit: number, fileLimit?: number): Readable {
  if (Number(request.headers['content-length']) > limit) throw tooLarge(limit, fileLimit)
  const codings = codingsToUndo(request.headers['content-encoding'])
  let sentBytes = 0
  const sent = new Transform({
    transform(piece: Buffer, _encoding, next) {
      sentBytes += piece.length
      next(sentBytes > limit ? tooLarge(limit, fileLimit) : null, piece)
    },
  })
  const fail = (error: Error): void => void sent.destroy(error)
  request.on('error', fail)
  sent.on('close', () => request.off('error', fail).unpipe().resume())
  request.pipe(sent)
  if (codings.length === 0) return sent

  const check = (bytes: number): void => {
    if (bytes > limit) throw tooLarge(limit)
    if (bytes <= FREE_UNPACKED_BYTES || bytes <= sentBytes * MAX_UNPACKING_RATIO) return
    throw new HttpError(413, `The request unpacks to more than ${MAX_UNPACKING_RATIO} times its size`, 'Send it plain.')
  }
  let pieces: AsyncIterableIterator<Buffer> = sent.iterator({destroyOnReturn: false})
  for (const coding of codings) pieces = unpacked(pieces, coding, check)
  const content = Readable.from(pieces, {objectMode: false})
  sent.on('error', (error) => content.destroy(error))
  return content.on('close', () => sent.destroy())
}

/** In the order in which to undo them. A word that names no compression, such as `UTF-8` or `none`, is passed over. */
function codingsToUndo(header: string | undefined): string[] {
  if (!header) return []
  const names = header.split(',').map((name) => name.trim().toLowerCase())
  const codings = names.filter((name) => CODINGS.has(name)).reverse()
  if (codings.length <= MAX_CODINGS && !names.some((name) => OTHER_CODINGS.has(name))) return codings
  throw new HttpError(415, `The content encoding ${header} is not supported`, 'Use gzip, deflate or br.')
}

async function* unpacked(
  packed: AsyncIterableIterator<Buffer>,
  coding: string,
  check: (bytes: number) => void,
): AsyncGenerator<Buffer> {
  const head = await packed.next()
  if (head.done) return
  const decoder = createUnpacker(coding, head.value)
  decoder.write(head.value)
  let bytes = 0
  try {
    for await (const piece of pipeline(packed, decoder, () => {})) {
      bytes += piece.length
      check(bytes)
      yield piece
    }
  } catch (error) {
    throw error instanceof HttpError ? error : unparsable(error)
  }
}
