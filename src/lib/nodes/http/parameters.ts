import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject} from '../../support/json.js'
import type {BinaryData, Item} from '../../workflow/items.js'
import {parseJson} from '../shared/convert.js'
import {anything, flag, listOf, text} from '../shared/parameters.js'
import type {Call} from './call.js'
import {type Headers, parseUrl} from './client.js'
import {pagination} from './pagination.js'
import {asText, type Body, type Fields, FORM_TYPE} from './payloads.js'
import type {Reading} from './reading.js'

const ANY_TYPE =
  'application/json,text/html,application/xhtml+xml,application/xml,text/*;q=0.9, image/*;q=0.8, */*;q=0.7'
export const ACCEPT = {
  autodetect: ANY_TYPE,
  file: ANY_TYPE,
  json: 'application/json,text/*;q=0.99',
  text: 'application/json,text/html,application/xhtml+xml,application/xml,text/*;q=0.9, */*;q=0.1',
}

export const pair = {name: text(), value: anything()}
const pairs = z.object({parameters: listOf(pair)}).prefault({})
const style = z.enum(['keypair', 'json', 'string']).default('keypair')

/** Versions 3 and later. */
export const parameters = z.object({
  method: text('GET'),
  url: text(),
  authentication: text('none'),
  genericAuthType: text(),
  nodeCredentialType: text(),
  provideSslCertificates: flag(false),
  ...{sendQuery: flag(false), specifyQuery: style, queryParameters: pairs, jsonQuery: anything()},
  ...{sendHeaders: flag(false), specifyHeaders: style, headerParameters: pairs, jsonHeaders: anything()},
  ...{sendBody: flag(false), specifyBody: style, jsonBody: anything(), body: anything()},
  contentType: z.enum(['json', 'form-urlencoded', 'multipart-form-data', 'binaryData', 'raw']).default('json'),
  bodyParameters: z
    .object({parameters: listOf({...pair, parameterType: text('formData'), inputDataFieldName: text()})})
    .prefault({}),
  inputDataFieldName: text(),
  rawContentType: text(),
  options: z
    .object({
      batching: z
        .object({
          batch: z
            .object({batchSize: z.coerce.number().default(50), batchInterval: z.coerce.number().default(1000)})
            .optional(),
        })
        .prefault({}),
      allowUnauthorizedCerts: flag(false),
      queryParameterArrays: z.enum(['repeat', 'brackets', 'indices']).optional(),
      lowercaseHeaders: flag(true),
      redirect: z
        .object({
          redirect: z
            .object({followRedirects: z.boolean().optional(), maxRedirects: z.coerce.number().default(21)})
            .prefault({}),
        })
        .prefault({}),
      response: z
        .object({
          response: z
            .object({
              fullResponse: flag(false),
              neverError: flag(false),
              responseFormat: z.enum(['autodetect', 'file', 'json', 'text']).default('autodetect'),
              outputPropertyName: text('data'),
            })
            .prefault({}),
        })
        .prefault({}),
      pagination: z.object({pagination: pagination.optional()}).prefault({}),
      proxy: text(),
      timeout: z.coerce.number().optional(),
    })
    .prefault({}),
})

export type Parameters = z.output<typeof parameters>

/** What one item asks for, whatever the node's version. */
export interface Order {
  readonly call: Call
  readonly reading: Reading
  readonly credentialType?: string
  readonly hasCertificate?: boolean
  readonly batch?: {readonly batchSize: number; readonly batchInterval: number}
  readonly pagination?: z.output<typeof pagination>
}

export function orderOf(given: Parameters, item: Item, version: number): Order {
  const {options} = given
  const {followRedirects = version >= 4, maxRedirects} = options.redirect.redirect
  const {response} = options.response
  const method = given.method.toUpperCase()
  const query = given.sendQuery
    ? fieldsOf(
        given.specifyQuery,
        () => given.queryParameters.parameters,
        () => given.jsonQuery,
        'jsonQuery',
      )
    : {}
  const headers = given.sendHeaders
    ? fieldsOf(
        given.specifyHeaders,
        () => given.headerParameters.parameters,
        () => given.jsonHeaders,
        'jsonHeaders',
      )
    : {}
  return {
    call: {
      method,
      url: parseUrl(given.url),
      query,
      arrayFormat: options.queryParameterArrays ?? 'indices',
      headers: {accept: ACCEPT[response.responseFormat], ...asHeaders(headers, options.lowercaseHeaders)},
      body: given.sendBody ? bodyOf(given, item) : undefined,
      maxRedirects: followRedirects ? maxRedirects : 0,
      timeoutMs: options.timeout || 300_000,
      proxy: options.proxy || undefined,
      tls: options.allowUnauthorizedCerts ? {rejectUnauthorized: false} : undefined,
    },
    reading: {...response, splitsArrays: true},
    credentialType: given.authentication === 'none' ? undefined : credentialTypeOf(given),
    hasCertificate: given.provideSslCertificates,
    batch: options.batching.batch,
    pagination: options.pagination.pagination,
  }
}

type Pairs = readonly {readonly name: string; readonly value: unknown}[]

/** Only the parameter that is in use is read, as the other may hold an expression that fails. */
export function fieldsOf(style: string, pairs: () => Pairs, json: () => unknown, parameter: string): Fields {
  if (style !== 'json') return fromPairs(pairs())
  const value = jsonOf(json(), parameter) ?? {}
  if (!isJsonObject(value)) throw new NodeOperationError('The JSON parameter must be an object', {parameter})
  return value
}

export function fromPairs(pairs: Pairs): Fields {
  return Object.fromEntries(pairs.filter(({name}) => name).map(({name, value}) => [name, value]))
}

export function jsonOf(value: unknown, parameter: string): unknown {
  if (typeof value !== 'string') return value
  const parsed = parseJson(value)
  if (parsed === undefined && value.trim())
    throw new NodeOperationError('JSON parameter needs to be valid JSON', {parameter})
  return parsed
}

export function credentialTypeOf<T>(given: {
  authentication?: T
  nodeCredentialType?: T
  genericAuthType?: T
}): T | undefined {
  return given.authentication === 'predefinedCredentialType' ? given.nodeCredentialType : given.genericAuthType
}

export function asHeaders(fields: Fields, inLowerCase = true): Headers {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== null)
  return Object.fromEntries(given.map(([name, value]) => [inLowerCase ? name.toLowerCase() : name, asText(value)]))
}

export function fileOf({binary}: Item, name: string): BinaryData {
  const file = binary && Object.hasOwn(binary, name) ? binary[name] : undefined
  if (!file) throw new NodeOperationError(`The item has no binary field '${name}'`, {parameter: 'inputDataFieldName'})
  return file
}

function bodyOf(given: Parameters, item: Item): Body | undefined {
  switch (given.contentType) {
    case 'json': {
      const value =
        given.specifyBody === 'json' ? jsonOf(given.jsonBody, 'jsonBody') : fromPairs(given.bodyParameters.parameters)
      return value === undefined ? undefined : {kind: 'json', value}
    }
    case 'form-urlencoded':
      if (given.specifyBody === 'string') return {kind: 'text', text: asText(given.body), type: FORM_TYPE}
      return {kind: 'form', value: fromPairs(given.bodyParameters.parameters)}
    case 'multipart-form-data': {
      const parts = given.bodyParameters.parameters.map((part) =>
        part.parameterType === 'formBinaryData'
          ? {name: part.name, file: fileOf(item, part.inputDataFieldName)}
          : {name: part.name, text: asText(part.value)},
      )
      return {kind: 'multipart', parts: parts.filter(({name}) => name)}
    }
    case 'binaryData':
      return {kind: 'file', file: fileOf(item, given.inputDataFieldName)}
    case 'raw':
      return {kind: 'text', text: asText(given.body), type: given.rawContentType || undefined}
  }
}
