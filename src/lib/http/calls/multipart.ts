import type {IncomingMessage} from 'node:http'
import {pipeline} from 'node:stream/promises'
import {Busboy, type BusboyHeaders} from '@fastify/busboy'
import type {HttpSettings} from '../../config/http.js'
import type {Files} from '../../engine/host.js'
import type {RequestBody} from '../../engine/trigger.js'
import {BatonError, codeOf} from '../../support/errors.js'
import {HttpError} from '../refusals.js'
import {limited, tooLarge, unparsable} from './request-stream.js'

const MAX_PARTS = 10_000

/** Fields and small files are held in memory, within the limit for a body; larger files are streamed to the file store. */
export async function readMultipart(
  request: IncomingMessage,
  settings: HttpSettings,
  files: Files,
): Promise<RequestBody> {
  const {maxBodyBytes, maxFileBytes} = settings
  const fields = new Map<string, string[]>()
  const uploads: Promise<RequestBody['files'][number] | undefined>[] = []
  const content = limited(request, maxFileBytes + maxBodyBytes)
  const refuse = (error: Error): void => void content.destroy(error)
  let heldBytes = 0
  const hold = (bytes: number): void => {
    heldBytes += bytes
    if (heldBytes > maxBodyBytes) refuse(tooLarge(maxBodyBytes))
  }
  try {
    const limits = {parts: MAX_PARTS, fieldSize: maxBodyBytes, fileSize: maxFileBytes + 1}
    const parser = new Busboy({headers: request.headers as BusboyHeaders, limits})
    parser.on('partsLimit', () => refuse(new HttpError(413, `The request has more than ${MAX_PARTS} parts`)))
    parser.on('field', (name, value, _isNameCut, isValueCut) => {
      hold(isValueCut ? Number.POSITIVE_INFINITY : value.length)
      fields.set(name, fields.get(name) ?? [])
      fields.get(name)?.push(value)
    })
    parser.on('file', (field, stream, fileName, _encoding, mimeType) => {
      const abandon = (error: Error): void => void stream.destroy(error)
      content.setMaxListeners(0).once('error', abandon)
      stream.on('limit', () => refuse(tooLarge(maxFileBytes))).once('end', () => content.off('error', abandon))
      const upload = files.write(stream, {fileName, mimeType})
      upload.then(({id, bytes = 0}) => hold(id ? 0 : bytes), refuse)
      // A browser sends an empty part for a file field that was left blank.
      uploads.push(upload.then((binary) => (fileName || binary.bytes ? {field, binary} : undefined)))
      uploads.at(-1)?.catch(() => {})
    })
    await pipeline(content, parser)
    const json = Object.fromEntries([...fields].map(([name, values]) => [name, values.length > 1 ? values : values[0]]))
    const stored = await Promise.all(uploads)
    // The last files may be counted only after the request has been read to its end.
    if (heldBytes > maxBodyBytes) throw tooLarge(maxBodyBytes)
    return {json, files: stored.filter((upload) => upload !== undefined)}
  } catch (error) {
    refuse(error as Error)
    throw isNotMalformed(error) ? error : unparsable(error)
  }
}

/** Whether reading failed through no fault of the body's form. */
function isNotMalformed(error: unknown): boolean {
  return error instanceof HttpError || error instanceof BatonError || codeOf(error) !== undefined
}
