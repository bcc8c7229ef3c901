import {NodeOperationError} from '../../engine/errors.js'
import type {Files} from '../../engine/host.js'
import {type HttpResponse, readText} from '../../outbound/client.js'
import {downloadNameIn, lastSegment} from '../../outbound/disposition.js'
import {connectionError} from '../../outbound/errors.js'
import {jsonOrText} from '../../outbound/helper-results.js'
import {BYTES_TYPE} from '../../outbound/payloads.js'
import {peek} from '../../outbound/peek.js'
import {mediaTypeOf} from '../../support/headers.js'
import {type Json, type JsonObject, parseJson} from '../../support/json.js'
import type {BinaryData, Item} from '../../workflow/items.js'

/** How a response becomes items. */
export interface Reading {
  readonly responseFormat: 'autodetect' | 'file' | 'json' | 'text'
  readonly fullResponse: boolean
  readonly neverError: boolean
  readonly outputPropertyName: string
  readonly splitsArrays: boolean
  /** Versions 1 and 2 parse an answer that is JSON even when they are asked for text. */
  readonly parsesText?: boolean
}

/** A response that has been read to its end. */
export interface Answer {
  readonly format: 'file' | 'json' | 'text'
  readonly body?: Json
  readonly isBlank?: boolean
  readonly file?: BinaryData
  readonly meta: {readonly headers: JsonObject; readonly statusCode: number; readonly statusMessage: string}
}

const JSON_TYPE = /application\/json(?!l|-seq)/
const TEXT_TYPES = /^text\/|[/+](json|xml)\b|charset="?utf-16/
const FILE_TYPES =
  /^(image|audio|video|font)\/|^application\/(octet-stream|gzip|zip|pdf|epub|x-(tar|7z|bzip)|vnd\.(rar|ms-|openxml|oasis)|msword)/
/** How much of an answer is looked at when its type says neither text nor file. */
const SAMPLE_BYTES = 4096

export async function read(given: HttpResponse, reading: Reading, files: Files): Promise<Answer> {
  const {responseFormat, neverError, parsesText} = reading
  const {status, statusText, headers} = given
  const type = `${headers['content-type'] ?? ''}`.toLowerCase()
  const [format, response] = responseFormat === 'autodetect' ? await detect(given, type) : [responseFormat, given]
  const meta = {headers: {...headers}, statusCode: status, statusMessage: statusText}
  if (format === 'file') {
    const fileName = downloadNameIn(`${headers['content-disposition'] ?? ''}`) ?? lastSegment(response.url.pathname)
    const isUnknown = responseFormat === 'autodetect' && !fileName?.includes('.')
    const description = {fileName, mimeType: mediaTypeOf(type) || (isUnknown ? BYTES_TYPE : undefined)}
    return {format, meta, file: await files.write(response.body, description)}
  }
  const text = await readText(response)
  if (text === '')
    return {format, meta, isBlank: true, body: format === 'json' && responseFormat === 'autodetect' ? {} : undefined}
  if (format === 'text') return {format, meta, body: parsesText ? (jsonOrText(text) as Json) : text}
  const body = text.trim() ? parseJson(text) : {}
  if (body !== undefined) return {format, meta, body}
  // Nobody asked for JSON, and what the service said may be the only clue to its failure.
  if (responseFormat === 'autodetect' && neverError) return {format: 'text', meta, body: text}
  throw new NodeOperationError('The response is not valid JSON; read it as text')
}

/** Gives the response to read from as well, as it may have to look into this one. */
async function detect(response: HttpResponse, type: string): Promise<[Answer['format'], HttpResponse]> {
  if (JSON_TYPE.test(type)) return ['json', response]
  if (FILE_TYPES.test(type)) return ['file', response]
  if (TEXT_TYPES.test(type)) return ['text', response]
  const {head, whole} = await peek(response.body, SAMPLE_BYTES).catch((error) => {
    throw connectionError(error, response.url)
  })
  return [isBinary(head.subarray(0, SAMPLE_BYTES)) ? 'file' : 'text', {...response, body: whole}]
}

/** By the rule of browsers: a PDF, or a control character that no text has, unless a mark says that it is UTF-16. */
function isBinary(head: Buffer): boolean {
  const start = head.toString('latin1', 0, 5)
  if (/^(\xff\xfe|\xfe\xff)/.test(start)) return false
  return start === '%PDF-' || head.some((byte) => byte < 0x20 && !'\t\n\f\r\x1b'.includes(String.fromCharCode(byte)))
}

export function itemsOf({format, body, file, meta}: Answer, reading: Reading, input: Item): Item[] {
  const {fullResponse, outputPropertyName: name, splitsArrays} = reading
  if (file) return [{json: fullResponse ? {...meta} : input.json, binary: {...input.binary, [name]: file}}]
  if (format === 'text') return [{json: {[name]: body, ...(fullResponse && meta)}}]
  if (fullResponse) return [{json: {body, ...meta}}]
  if (Array.isArray(body) && !splitsArrays) return [{json: body as unknown as JsonObject}]
  return (Array.isArray(body) ? body : [body]).map((json) => ({json: (json ?? {}) as JsonObject}))
}
