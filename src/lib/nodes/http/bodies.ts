// The bodies that every version of the node builds.
import type {Call} from '../../outbound/call.js'
import {jsonOf} from '../../outbound/fields.js'
import {type Headers, headerOf, without} from '../../outbound/headers.js'
import {asText, type Body, type Fields, FORM_TYPE, type Part} from '../../outbound/payloads.js'
import {isJsonObject, parseJson} from '../../support/json.js'
import type {BinaryData, Item} from '../../workflow/items.js'
import {fileOf} from '../shared/item-file.js'

export function inputFileOf(item: Item, name: string): BinaryData {
  return fileOf(item, name, 'inputDataFieldName')
}

export function jsonBody(json: unknown, parameter: string): Body | undefined {
  const value = jsonOf(json, parameter)
  // Parsing rounds a number of so many digits, so such a body goes as it was written.
  const source = typeof json === 'string' && /[:,[]\s*-?\d{16}/.test(json) ? json : undefined
  return value === undefined ? undefined : {kind: 'json', value, source}
}

/** A form that was written as text. Escapes that it already has stand. */
export function formText(text: string): Body {
  // By way of bytes, as half of a surrogate pair cannot be escaped.
  const escaped = `${Buffer.from(text)}`.replace(/[^\w.~&=+%-]+|%(?![\da-f]{2})/gi, encodeURIComponent)
  return {kind: 'text', text: escaped, type: FORM_TYPE}
}

/** A list makes a part of each of its values. */
export function partsOf(name: string, value: unknown): Part[] {
  return [value].flat().map((each) => ({name, text: asText(each)}))
}

export function multipartOf(fields: Fields): Body {
  return {kind: 'multipart', parts: Object.entries(fields).flatMap(([name, value]) => partsOf(name, value))}
}

/**
 * Makes a body and the author's Content-Type header agree. JSON is the node's default, so there the header decides;
 * a form or a raw type was chosen, so there the body does.
 */
export function reconciled(body: Body | undefined, headers: Headers): Pick<Call, 'body' | 'headers'> {
  const declared = headerOf(headers, 'content-type')?.trim().toLowerCase()
  if (!body || !declared) return {body, headers}
  if (body.kind === 'json') return {body: jsonAs(declared, body), headers}
  const own = body.kind === 'form' ? FORM_TYPE : body.kind === 'text' ? body.type : undefined
  const agrees = !own || declared.startsWith(own.trim().toLowerCase())
  return {body, headers: agrees ? headers : without(headers, ['content-type'])}
}

function jsonAs(declared: string, body: Body & {kind: 'json'}): Body {
  const {value} = body
  // Text that was turned into JSON once too often is sent as it was meant.
  if (typeof value === 'string' && (!declared.includes('json') || parseJson(value) !== undefined))
    return {kind: 'text', text: value}
  if (typeof value === 'object' && value && declared.startsWith(FORM_TYPE)) return {kind: 'form', value: {...value}}
  return isJsonObject(value) && declared.startsWith('multipart/form-data') ? multipartOf(value) : body
}
