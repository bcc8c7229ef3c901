import {randomUUID} from 'node:crypto'
import type {IncomingMessage} from 'node:http'
import {parse as parseForm} from 'node:querystring'
import {type Readable, Transform} from 'node:stream'
import {createBrotliDecompress, createUnzip} from 'node:zlib'
import type {HttpSettings} from '../../config/http.js'
import type {Files} from '../../engine/host.js'
import type {RequestBody} from '../../engine/trigger.js'
import {BatonError, codeOf, messageOf} from '../../support/errors.js'
import {isDeeperThan, type Json} from '../../support/json.js'
import {HttpError} from '../refusals.js'

/** Far deeper than real data, and far from where serializing would overflow the stack. */
export const MAX_BODY_DEPTH = 256

const NO_FILES: RequestBody['files'] = []
const utf8 = new TextDecoder()

type Parser = (text: string) => Json | Promise<Json>

function parserFor(type: string): Parser | undefined {
  if (type === 'application/json') return JSON.parse
  if (type === 'application/x-www-form-urlencoded') return (text) => ({...parseForm(text, '&', '=', {maxKeys: 0})})
  if (type === 'text/plain') return String
  return /[/+]xml$/.test(type) ? parseXml : undefined
}

async function parseXml(text: string): Promise<Json> {
  const {parseStringPromise} = await import('xml2js')
  return parseStringPromise(text, {normalize: true, normalizeTags: true, explicitArray: false})
}

export function unparsable(cause: unknown): HttpError {
  return new HttpError(422, 'Failed to parse request body', messageOf(cause))
}

export function tooLarge(limit: number): HttpError {
  return new HttpError(413, `The request is larger than the limit of ${limit} bytes`)
}

/** Reads a request's body by its type: parsed in memory, or streamed into files. */
export async function readBody(
  request: IncomingMessage,
  raw: 'also' | 'only' | undefined,
  settings: HttpSettings,
  files: Files,
): Promise<RequestBody> {
  const {'content-type': contentType = '', 'content-length': length, 'transfer-encoding': framing} = request.headers
  const type = contentType.split(';', 1)[0]?.trim().toLowerCase() ?? ''
  if (!framing && !Number(length)) {
    return {files: NO_FILES, raw: raw === 'also' ? {data: '', mimeType: type || 'application/json'} : undefined}
  }
  if (type === 'multipart/form-data' && raw !== 'only') {
    return (await import('./multipart.js')).readMultipart(request, settings, files)
  }
  const parse = raw === 'only' ? undefined : parserFor(type)
  if (!parse) {
    const fileName = raw === 'also' ? undefined : await fileNameOf(request)
    const content = limited(request, settings.maxFileBytes)
    return {files: NO_FILES, raw: await files.write(content, {fileName, mimeType: type || 'application/octet-stream'})}
  }
  const bytes = await readBytes(request, settings.maxBodyBytes)
  const json = await parsed(bytes, contentType, parse)
  return {json, files: NO_FILES, raw: raw && (await files.write(bytes, {mimeType: type}))}
}

async function parsed(bytes: Buffer, contentType: string, parse: Parser): Promise<Json | undefined> {
  if (bytes.length === 0) return undefined
  let json: Json
  try {
    const charset = /;\s*charset="?([\w-]+)/i.exec(contentType)?.[1]
    json = await parse((charset ? new TextDecoder(charset) : utf8).decode(bytes))
  } catch (error) {
    throw unparsable(error)
  }
  if (bytes.length > MAX_BODY_DEPTH && isDeeperThan(json, MAX_BODY_DEPTH)) {
    throw unparsable(`It is nested more than ${MAX_BODY_DEPTH} levels deep`)
  }
  return json
}

async function fileNameOf({headers: {'content-disposition': disposition}}: IncomingMessage): Promise<string> {
  try {
    return (
      (disposition && (await import('content-disposition')).default.parse(disposition).parameters.filename) ||
      randomUUID()
    )
  } catch (error) {
    throw unparsable(error)
  }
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

/** Whether reading failed through no fault of the body's form. */
export function isNotMalformed(error: unknown): boolean {
  return error instanceof HttpError || error instanceof BatonError || codeOf(error) !== undefined
}
