import type {IncomingMessage} from 'node:http'
import {type Readable, Transform} from 'node:stream'
import {createBrotliDecompress, createUnzip} from 'node:zlib'
import {messageOf} from '../../support/errors.js'
import {HttpError} from '../refusals.js'

export function unparsable(cause: unknown): HttpError {
  return new HttpError(422, 'Failed to parse request body', messageOf(cause))
}

export function tooLarge(limit: number): HttpError {
  return new HttpError(413, `The request is larger than the limit of ${limit} bytes`)
}

export function readBytes(request: IncomingMessage, limit: number): Promise<Buffer> {
  // Node holds a plain body to its declared length, so only the others need counting.
  const isPlain = !request.headers['content-encoding'] && Number(request.headers['content-length']) <= limit
  const content = isPlain ? request : limited(request, limit)
  return new Promise((resolve, reject) => {
    const pieces: Buffer[] = []
    content.on('data', (piece) => pieces.push(piece))
    content.on('end', () => resolve(pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces)))
    content.on('error', reject)
  })
}

/** The decompressed body, failing once it passes `limit`. The rest is then discarded, so the caller can hear why. */
export function limited(request: IncomingMessage, limit: number): Readable {
  if (Number(request.headers['content-length']) > limit) throw tooLarge(limit)
  let bytes = 0
  const counter = new Transform({
    transform(piece: Buffer, _encoding, next) {
      bytes += piece.length
      next(bytes > limit ? tooLarge(limit) : null, piece)
    },
  })
  const decoder = decoderFor(request.headers['content-encoding'])
  decoder?.on('error', (error) => counter.destroy(unparsable(error)))
  request.on('error', (error) => counter.destroy(error))
  counter.on('close', () => {
    request.unpipe().resume()
    decoder?.destroy()
  })
  return (decoder ? request.pipe(decoder) : request).pipe(counter)
}

function decoderFor(encoding = 'identity'): Transform | undefined {
  const name = encoding.toLowerCase()
  if (name === 'identity') return undefined
  if (name === 'gzip' || name === 'deflate') return createUnzip()
  if (name === 'br') return createBrotliDecompress()
  throw new HttpError(415, `The content encoding ${encoding} is not supported`)
}
