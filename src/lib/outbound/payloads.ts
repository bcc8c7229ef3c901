import {PassThrough} from 'node:stream'
import FormData from 'form-data'
import qs from 'qs'
import {NodeOperationError} from '../engine/errors.js'
import type {Files} from '../engine/host.js'
import type {BinaryData} from '../workflow/items.js'
import type {Payload} from './client.js'

export type Fields = Readonly<Record<string, unknown>>
export type ArrayFormat = 'repeat' | 'brackets' | 'indices' | 'comma'

/** A body before it is encoded, so that credentials and pagination can still add fields to it. */
export type Body =
  /** `source` is sent in place of `value`, if it is given. */
  | {readonly kind: 'json'; readonly value: unknown; readonly source?: string}
  | {readonly kind: 'form'; readonly value: Fields}
  | {readonly kind: 'text'; readonly text: string; readonly type?: string}
  | {readonly kind: 'file'; readonly file: BinaryData}
  | {readonly kind: 'bytes'; readonly bytes: Buffer; readonly type: string}
  | {readonly kind: 'multipart'; readonly parts: readonly Part[]}

export type Part = {readonly name: string} & ({readonly text: string} | {readonly file: BinaryData})

export const BYTES_TYPE = 'application/octet-stream'
export const FORM_TYPE = 'application/x-www-form-urlencoded'

export function asText(value: unknown): string {
  if (typeof value !== 'object' || value === null) return `${value ?? ''}`
  const json = JSON.stringify(value)
  // A date stands for its text.
  return json.startsWith('"') ? JSON.parse(json) : json
}

export function withQuery(url: URL, fields: Fields, arrayFormat: ArrayFormat = 'brackets'): URL {
  if (Object.keys(fields).length === 0) return url
  const added = qs.stringify(JSON.parse(JSON.stringify(fields)), {arrayFormat})
  const result = new URL(url)
  if (added) result.search = url.search ? `${url.search}&${added}` : added
  return result
}

export function withFields(body: Body | undefined, fields: Fields): Body | undefined {
  if (Object.keys(fields).length === 0) return body
  if (!body) return {kind: 'json', value: fields}
  if (body.kind === 'json' || body.kind === 'form')
    return {kind: body.kind, value: {...(body.value as Fields), ...fields}}
  if (body.kind !== 'multipart') throw new NodeOperationError('Fields cannot be added to a raw or binary body')
  const added = Object.entries(fields).map(([name, value]) => ({name, text: asText(value)}))
  return {kind: 'multipart', parts: [...body.parts, ...added]}
}

export function encode(body: Body | undefined, files: Pick<Files, 'stream'>): Payload | undefined {
  switch (body?.kind) {
    case undefined:
      return undefined
    case 'json':
      return whole(body.source ?? JSON.stringify(body.value), 'application/json')
    case 'form':
      return whole(qs.stringify(JSON.parse(JSON.stringify(body.value))), FORM_TYPE)
    case 'text':
      return whole(body.text, body.type)
    case 'bytes':
      return {open: () => body.bytes, type: body.type, bytes: body.bytes.length}
    case 'file':
      return {open: () => files.stream(body.file), type: body.file.mimeType, bytes: sizeOf(body.file)}
    case 'multipart':
      return multipart(body.parts, files)
  }
}

function whole(text: string, type: string | undefined): Payload {
  return {open: () => text, text, type, bytes: Buffer.byteLength(text)}
}

function sizeOf({id, bytes, data}: BinaryData): number | undefined {
  return id ? bytes : Buffer.byteLength(data, 'base64')
}

function multipart(parts: readonly Part[], files: Pick<Files, 'stream'>): Payload {
  const boundary = new FormData().getBoundary()
  // As browsers do, so that a name cannot end its header.
  const quoted = (name: string): string => name.replace(/["\r\n]/g, encodeURIComponent)
  const build = (open: (file: BinaryData) => unknown): FormData => {
    const form = new FormData()
    form.setBoundary(boundary)
    for (const part of parts) {
      if ('text' in part) form.append(quoted(part.name), part.text)
      else {
        const {fileName = 'file', mimeType} = part.file
        const options = {
          filename: quoted(fileName),
          contentType: mimeType.replace(/[\r\n]/g, ''),
          knownLength: sizeOf(part.file),
        }
        form.append(quoted(part.name), open(part.file), options)
      }
    }
    return form
  }
  const open = (): PassThrough => {
    const output = new PassThrough()
    return build((file) => files.stream(file))
      .on('error', (error) => output.destroy(error))
      .pipe(output)
  }
  const isSized = parts.every((part) => 'text' in part || sizeOf(part.file) !== undefined)
  return {
    open,
    type: `multipart/form-data; boundary=${boundary}`,
    bytes: isSized ? build(() => '').getLengthSync() : undefined,
  }
}
