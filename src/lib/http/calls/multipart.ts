import {once} from 'node:events'
import type {IncomingMessage} from 'node:http'
import {Readable} from 'node:stream'
import {buffer} from 'node:stream/consumers'
import {finished} from 'node:stream/promises'
import {Dicer} from '@fastify/busboy'
import type {HttpSettings} from '../../config/http.js'
import type {Files} from '../../engine/host.js'
import type {RequestBody} from '../../engine/trigger.js'
import {decodeRequest} from '../../outbound/charsets/requests.js'
import {uploadNameIn} from '../../outbound/disposition.js'
import {BatonError, codeOf} from '../../support/errors.js'
import {mediaTypeOf, parameterOf} from '../../support/headers.js'
import {HttpError} from '../refusals.js'
import {addField, type Fields} from './body-formats.js'
import {limited, tooLarge, unparsable} from './request-stream.js'

const MAX_PARTS = 10_000
/** What a part without a name is called. */
const UNNAMED = 'data'

type PartHeaders = Partial<Record<string, string[]>>
type Upload = RequestBody['files'][number]
type Part = Upload | {readonly field: string; readonly text: string} | undefined

/**
 * Fields and small files are held in memory, within the limit for a body; larger files are streamed to the file store.
 * Busboy itself passes over parts with unusual headers and ignores most charsets, so only its splitter is used.
 */
export async function readMultipart(
  request: IncomingMessage,
  settings: HttpSettings,
  files: Files,
): Promise<RequestBody> {
  const boundary = parameterOf(request.headers['content-type'], 'boundary')
  if (!boundary) throw unparsable('Its Content-Type header names no boundary')
  const content = limited(request, settings.maxFileBytes + settings.maxBodyBytes, settings.maxFileBytes)
  const reader = new PartReader(settings, files)
  const parts: Promise<Part>[] = []
  const open = new Set<Readable>()
  const failure = new AbortController()
  const refuse = (error: Error): void => {
    failure.abort(error)
    for (const stream of [content, ...open]) stream.destroy(error)
  }
  let count = 0
  const splitter = new Dicer({boundary}).on('part', (stream) => {
    open.add(stream)
    stream.on('error', refuse).once('close', () => open.delete(stream))
    if (++count > MAX_PARTS) refuse(new HttpError(413, `The request has more than ${MAX_PARTS} parts`))
    // Dicer waits for a full part to ask for more, which one that has ended never does.
    stream.once('end', () => stream._read(0))
    stream.once('header', (headers) => {
      if (failure.signal.aborted) return
      const part = reader.read(stream, headers as PartHeaders)
      parts.push(part)
      part.catch(refuse)
    })
  })
  try {
    // Dicer finishes at the last boundary, before its input ends, which `pipeline` does not expect.
    content.on('error', refuse).pipe(splitter).on('error', refuse)
    await once(splitter, 'finish', {signal: failure.signal})
    await finished(content.unpipe().resume())
    return bodyOf(await Promise.all(parts))
  } catch (thrown) {
    refuse(thrown as Error)
    const error: unknown = failure.signal.reason
    throw isNotMalformed(error) ? error : unparsable(error)
  }
}

class PartReader {
  private heldBytes = 0

  constructor(
    private readonly settings: HttpSettings,
    private readonly files: Files,
  ) {}

  async read(stream: Readable, headers: PartHeaders): Promise<Part> {
    const [disposition = ''] = headers['content-disposition'] ?? []
    const [contentType = ''] = headers['content-type'] ?? []
    this.hold(disposition.length + contentType.length)
    const name = uploadNameIn(disposition, 'name')
    const field = name || UNNAMED
    const fileName = uploadNameIn(disposition, 'filename')
      ?.split(/[/\\]/)
      .at(-1)
      ?.replace(/^\.\.?$/, '')
    const mimeType = mediaTypeOf(contentType) || 'text/plain'
    const isBase64 = headers['content-transfer-encoding']?.[0]?.trim().toLowerCase() === 'base64'
    const isFile = fileName !== undefined || mimeType === 'application/octet-stream' || (!name && contentType !== '')
    // Leaving the loop would otherwise abort the part, and that error would hide the cause.
    const pieces = stream.iterator({destroyOnReturn: false})
    const content = isBase64 ? fromBase64(pieces) : pieces
    if (!isFile) {
      const bytes = await buffer(counted(content, (piece) => this.hold(piece)))
      return {field, text: decodeRequest(bytes, {charset: parameterOf(contentType, 'charset')})}
    }
    const {maxFileBytes} = this.settings
    const bounded = counted(content, (_, total) => {
      if (total > maxFileBytes) throw tooLarge(maxFileBytes)
    })
    const binary = await this.files.write(Readable.from(bounded, {objectMode: false}), {fileName, mimeType})
    if (!binary.id) this.hold(binary.bytes ?? 0)
    // A browser sends an empty part for a file field that was left blank.
    return fileName || binary.bytes ? {field, binary} : undefined
  }

  private hold(bytes: number): void {
    this.heldBytes += bytes
    if (this.heldBytes > this.settings.maxBodyBytes) throw tooLarge(this.settings.maxBodyBytes)
  }
}

async function* counted(
  content: AsyncIterable<Buffer>,
  count: (bytes: number, total: number) => void,
): AsyncGenerator<Buffer> {
  let total = 0
  for await (const piece of content) {
    total += piece.length
    count(piece.length, total)
    yield piece
  }
}

/** Decodes whole groups of four characters, since a piece may end in the middle of one. */
async function* fromBase64(content: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let rest = ''
  for await (const piece of content) {
    const text = rest + piece.toString('latin1').replace(/\s/g, '')
    const whole = text.length - (text.length % 4)
    rest = text.slice(whole)
    yield Buffer.from(text.slice(0, whole), 'base64')
  }
  yield Buffer.from(rest, 'base64')
}

function bodyOf(parts: readonly Part[]): RequestBody {
  const json: Fields = {}
  const files: Upload[] = []
  for (const part of parts) {
    if (part && 'text' in part) addField(json, part.field, part.text)
    else if (part) files.push(part)
  }
  return {json, files}
}

/** Whether reading failed through no fault of the body's form. */
function isNotMalformed(error: unknown): boolean {
  return error instanceof HttpError || error instanceof BatonError || codeOf(error) !== undefined
}
