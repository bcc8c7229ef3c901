import {STATUS_CODES} from 'node:http'
import {posix} from 'node:path'
import contentDisposition from 'content-disposition'
import {NodeOperationError} from '../../engine/errors.js'
import type {Files} from '../../engine/host.js'
import type {Json, JsonObject} from '../../support/json.js'
import type {BinaryData, Item} from '../../workflow/items.js'
import {parseJson} from '../shared/convert.js'
import {type HttpResponse, readText} from './client.js'

/** How a response becomes items. */
export interface Reading {
  readonly responseFormat: 'autodetect' | 'file' | 'json' | 'text'
  readonly fullResponse: boolean
  readonly neverError: boolean
  readonly outputPropertyName: string
  readonly splitsArrays: boolean
}

/** A response that has been read to its end. */
export interface Answer {
  readonly format: 'file' | 'json' | 'text'
  readonly body?: Json
  readonly file?: BinaryData
  readonly meta: {readonly headers: JsonObject; readonly statusCode: number; readonly statusMessage: string}
}

const FILE_TYPES =
  /^(image|audio|video|font)\/|^application\/(octet-stream|gzip|zip|pdf|epub|x-|vnd\.(rar|ms-|openxml|oasis)|msword)/

export async function read(
  response: HttpResponse,
  {responseFormat, neverError}: Reading,
  files: Files,
): Promise<Answer> {
  const {status, headers} = response
  const type = `${headers['content-type'] ?? ''}`.toLowerCase()
  const detected = type.includes('application/json') ? 'json' : FILE_TYPES.test(type) ? 'file' : 'text'
  const format = responseFormat === 'autodetect' ? detected : responseFormat
  const meta = {headers: {...headers}, statusCode: status, statusMessage: STATUS_CODES[status] ?? ''}
  if (format === 'file') {
    const description = {fileName: fileNameOf(response), mimeType: type.split(';')[0] || undefined}
    return {format, meta, file: await files.write(response.body, description)}
  }
  const text = await readText(response)
  if (text === '') return {format, meta}
  const body = format === 'json' ? parseJson(text) : text
  if (body === undefined && !neverError) throw new NodeOperationError('The response is not valid JSON; read it as text')
  return {format, meta, body: body === undefined ? {} : body}
}

function fileNameOf({headers, url}: HttpResponse): string | undefined {
  try {
    const disposition = headers['content-disposition']
    const named = typeof disposition === 'string' && contentDisposition.parse(disposition).parameters.filename
    return named || decodeURIComponent(posix.basename(url.pathname)) || undefined
  } catch {
    // A malformed name is no reason to lose the file.
    return undefined
  }
}

export function itemsOf({format, body, file, meta}: Answer, reading: Reading, input: Item): Item[] {
  const {fullResponse, outputPropertyName: name, splitsArrays} = reading
  if (file) return [{json: fullResponse ? {...meta} : input.json, binary: {...input.binary, [name]: file}}]
  if (format === 'text') return [{json: {[name]: body, ...(fullResponse && meta)}}]
  if (fullResponse) return [{json: {body, ...meta}}]
  if (Array.isArray(body) && !splitsArrays) return [{json: body as unknown as JsonObject}]
  return (Array.isArray(body) ? body : [body]).map((json) => ({json: (json ?? {}) as JsonObject}))
}
