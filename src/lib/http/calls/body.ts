import {randomUUID} from 'node:crypto'
import type {IncomingMessage} from 'node:http'
import type {HttpSettings} from '../../config/http.js'
import type {Files} from '../../engine/host.js'
import type {RequestBody} from '../../engine/trigger.js'
import type {Reading} from '../../outbound/charsets/requests.js'
import {uploadNameIn} from '../../outbound/disposition.js'
import {mediaTypeOf, parameterOf} from '../../support/headers.js'
import {isDeeperThan, type Json} from '../../support/json.js'
import {HttpError} from '../refusals.js'
import {type Format, formatOf, MAX_BODY_DEPTH, TOO_DEEP} from './body-formats.js'
import {limited, readBytes, unparsable} from './request-stream.js'

/** A parsed value takes far more memory than its text, so their number is bounded too, in step with the size limit. */
const BYTES_PER_VALUE = 8
const LOWEST_VALUE_LIMIT = 2 ** 21

const NO_FILES: RequestBody['files'] = []

/** Reads a request's body by its type: parsed in memory, or streamed into files. */
export async function readBody(
  request: IncomingMessage,
  raw: 'also' | 'only' | undefined,
  settings: HttpSettings,
  files: Files,
): Promise<RequestBody> {
  const {'content-type': contentType, 'content-length': length, 'transfer-encoding': framing} = request.headers
  const type = mediaTypeOf(contentType)
  if (!framing && !Number(length)) {
    return {files: NO_FILES, raw: raw === 'also' ? {data: '', mimeType: type || 'application/json'} : undefined}
  }
  if (type === 'multipart/form-data' && raw !== 'only') {
    return (await import('./multipart.js')).readMultipart(request, settings, files)
  }
  const format = raw === 'only' ? undefined : formatOf(type)
  if (!format) {
    const {'content-disposition': disposition} = request.headers
    const fileName = raw === 'also' ? undefined : uploadNameIn(disposition, 'filename') || randomUUID()
    const content = limited(request, settings.maxFileBytes)
    return {files: NO_FILES, raw: await files.write(content, {fileName, mimeType: type || 'application/octet-stream'})}
  }
  const bytes = await readBytes(request, settings.maxBodyBytes)
  const reading = {charset: parameterOf(contentType, 'charset'), mayReplace: raw === 'also'}
  const json = bytes.length === 0 ? undefined : await parsed(bytes, format, reading, settings)
  return {json, files: NO_FILES, raw: raw && (await files.write(bytes, {mimeType: type}))}
}

async function parsed(bytes: Buffer, format: Format, reading: Reading, {maxBodyBytes}: HttpSettings): Promise<Json> {
  const maxValues = Math.max(LOWEST_VALUE_LIMIT, Math.floor(maxBodyBytes / BYTES_PER_VALUE))
  let json: Json
  try {
    const text = format.read(bytes, reading)
    if (text.length > maxValues && format.count(text) > maxValues)
      throw new HttpError(413, `The request has more than ${maxValues} values`)
    json = await format.parse(text, reading)
  } catch (error) {
    throw error instanceof HttpError ? error : unparsable(error)
  }
  if (bytes.length > MAX_BODY_DEPTH && isDeeperThan(json, MAX_BODY_DEPTH)) throw unparsable(TOO_DEEP)
  return json
}
