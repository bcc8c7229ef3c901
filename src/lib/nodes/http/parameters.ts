import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {Call} from '../../outbound/call.js'
import {parseUrl} from '../../outbound/client.js'
import {allOfEachName, asHeaders, byPath, fieldsOfJson, type Gather, lastOfEachName} from '../../outbound/fields.js'
import type {Headers} from '../../outbound/headers.js'
import {asText, type Body, type Fields} from '../../outbound/payloads.js'
import {copyFields, isJsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {anything, flag, listOf, text} from '../shared/parameters.js'
import {formText, inputFileOf, jsonBody, partsOf, reconciled} from './bodies.js'
import {pagination} from './pagination.js'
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
  sendQuery: flag(false),
  specifyQuery: style,
  queryParameters: pairs,
  jsonQuery: anything(),
  sendHeaders: flag(false),
  specifyHeaders: style,
  headerParameters: pairs,
  jsonHeaders: anything(),
  sendBody: flag(false),
  specifyBody: style,
  jsonBody: anything(),
  body: anything(),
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
  const fields = (part: 'Query' | 'Headers', listed: 'queryParameters' | 'headerParameters'): Fields => {
    if (!given[`send${part}`]) return {}
    // Only the parameter that is in use is read, as the other may hold an expression that fails.
    if (given[`specify${part}`] === 'json') return fieldsOfJson(given[`json${part}`], `json${part}`)
    return gatherIn(version)(given[listed].parameters)
  }
  const query = fields('Query', 'queryParameters')
  const headers = asHeaders(fields('Headers', 'headerParameters'), options.lowercaseHeaders)
  const sent = reconciled(
    given.sendBody ? bodyOf(given, item, version) : undefined,
    copyFields<Headers>({accept: ACCEPT[response.responseFormat]}, headers),
  )
  return {
    call: {
      method,
      url: parseUrl(given.url),
      query,
      arrayFormat: options.queryParameterArrays ?? 'indices',
      body: sent.body,
      headers: sent.headers,
      maxRedirects: followRedirects ? maxRedirects : 0,
      timeoutMs: options.timeout || 300_000,
      proxy: options.proxy || undefined,
      tls: options.allowUnauthorizedCerts ? {rejectUnauthorized: false} : undefined,
    },
    reading: Object.assign({splitsArrays: true}, response),
    credentialType: given.authentication === 'none' ? undefined : credentialTypeOf(given),
    hasCertificate: given.provideSslCertificates,
    batch: options.batching.batch,
    pagination: options.pagination.pagination,
  }
}

const gatherIn = (version: number): Gather => (version >= 4.3 ? allOfEachName : lastOfEachName)

export function credentialTypeOf<T>(given: {
  authentication?: T
  nodeCredentialType?: T
  genericAuthType?: T
}): T | undefined {
  return given.authentication === 'predefinedCredentialType' ? given.nodeCredentialType : given.genericAuthType
}

function bodyOf(given: Parameters, item: Item, version: number): Body {
  switch (given.contentType) {
    case 'json': {
      if (given.specifyBody !== 'json')
        return {kind: 'json', value: (version >= 4 ? byPath : lastOfEachName)(given.bodyParameters.parameters)}
      const body = jsonBody(given.jsonBody, 'jsonBody')
      if (!body) throw new NodeOperationError('The JSON body is empty', {parameter: 'jsonBody'})
      return body
    }
    case 'form-urlencoded':
      if (given.specifyBody !== 'string')
        return {kind: 'form', value: gatherIn(version)(given.bodyParameters.parameters)}
      return isJsonObject(given.body) ? {kind: 'form', value: given.body} : formText(asText(given.body))
    case 'multipart-form-data': {
      const parts = given.bodyParameters.parameters.flatMap((part) => {
        const {name} = part
        if (part.parameterType === 'formBinaryData') return {name, file: inputFileOf(item, part.inputDataFieldName)}
        return version < 4.2 ? partsOf(name, part.value) : {name, text: asText(part.value)}
      })
      return {kind: 'multipart', parts: parts.filter(({name}) => name)}
    }
    case 'binaryData':
      return {kind: 'file', file: inputFileOf(item, given.inputDataFieldName)}
    case 'raw':
      return {kind: 'text', text: asText(given.body), type: given.rawContentType || undefined}
  }
}
