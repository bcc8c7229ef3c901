import {randomUUID} from 'node:crypto'
import type {IncomingMessage} from 'node:http'
import {parse as parseForm} from 'node:querystring'
import type {HttpSettings} from '../../config/http.js'
import type {Files} from '../../engine/host.js'
import type {RequestBody} from '../../engine/trigger.js'
import {isDeeperThan, type Json} from '../../support/json.js'
import {limited, readBytes, unparsable} from './request-stream.js'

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
