// How each of n8n's request helpers encodes what it is given to send. The oddities are n8n's, and nodes rely on them.
import isEmpty from 'lodash-es/isEmpty.js'
import mime from 'mime-types'
import qs from 'qs'
import {isJsonObject, parseJson} from '../support/json.js'
import type {BinaryData} from '../workflow/items.js'
import {asText, type Body, BYTES_TYPE, type Fields, FORM_TYPE, type Part} from './payloads.js'

const JSON_TYPE = 'application/json'

/** May stand wherever options take a buffer. It is streamed from the file store, afresh for each try. */
export class StoredFile {
  constructor(readonly file: BinaryData) {}
}

/** The body of `helpers.httpRequest`. `type` is the content type among its headers. */
export function currentBody(body: unknown, type: string | undefined): Body | undefined {
  if (body instanceof URLSearchParams) return bodyOf(body, type)
  if (isEmpty(body)) return undefined
  const encoded = bodyOf(body, type)
  if (encoded?.kind !== 'form') return encoded
  return {kind: 'text', type, text: qs.stringify(encoded.value, {arrayFormat: 'brackets', skipNulls: true})}
}

/** The body of `helpers.request`. */
export function legacyBody(
  {body, form, formData}: {readonly body?: unknown; readonly form?: string | Fields; readonly formData?: Fields},
  type: string | undefined,
): Body | undefined {
  if (!isEmpty(formData)) return multipartOf(formData as Fields)
  if (isEmpty(form)) return bodyOf(body, type ?? (typeof body === 'string' ? JSON_TYPE : undefined))
  const joinsBody = isJsonObject(form) && isJsonObject(body) && !isEmpty(body)
  return joinsBody ? bodyOf({...body, ...form}, type) : bodyOf(form, type ?? FORM_TYPE)
}

function bodyOf(body: unknown, type: string | undefined): Body | undefined {
  if (body === undefined || body === null || body === '') return undefined
  if (Buffer.isBuffer(body)) return {kind: 'bytes', bytes: body, type: FORM_TYPE}
  if (body instanceof StoredFile) return {kind: 'file', file: body.file}
  if (body instanceof URLSearchParams) return {kind: 'text', text: `${body}`, type: FORM_TYPE}
  if (typeof body === 'string') {
    const needsQuotes = type?.includes(JSON_TYPE) && parseJson(body) === undefined
    return {kind: 'text', text: needsQuotes ? JSON.stringify(body) : body, type: type ?? FORM_TYPE}
  }
  if (type?.startsWith('multipart/form-data')) return multipartOf(body as Fields)
  return type?.startsWith(FORM_TYPE) ? {kind: 'form', value: body as Fields} : {kind: 'json', value: body}
}

/** A field is a value, `{value, options: {filename, contentType}}`, or a list of those. */
function multipartOf(form: Fields): Body {
  const partOf = (name: string, field: unknown): Part => {
    const isDescribed = isJsonObject(field) && 'value' in field && isJsonObject(field.options)
    const {value, options} = (isDescribed ? field : {value: field}) as {
      value: unknown
      options?: Record<string, string>
    }
    const fileName = options?.filename ?? ''
    const mimeType = options?.contentType || mime.lookup(fileName) || BYTES_TYPE
    if (value instanceof StoredFile) return {name, file: {...value.file, fileName, mimeType}}
    if (!Buffer.isBuffer(value) && !fileName && !options?.contentType) return {name, text: asText(value)}
    const data = (Buffer.isBuffer(value) ? value : Buffer.from(asText(value))).toString('base64')
    return {name, file: {data, fileName, mimeType}}
  }
  const parts = Object.entries(form).flatMap(([name, field]) => [field ?? []].flat().map((one) => partOf(name, one)))
  return {kind: 'multipart', parts}
}
