import {z} from 'zod'
import {parseUrl} from '../../outbound/client.js'
import {allOfEachName, asHeaders, fieldsOfJson, lastOfEachName} from '../../outbound/fields.js'
import {asText, type Body, type Fields} from '../../outbound/payloads.js'
import type {Item} from '../../workflow/items.js'
import {anything, flag, text} from '../shared/parameters.js'
import {inputFileOf, jsonBody, multipartOf, reconciled} from './bodies.js'
import {ACCEPT, credentialTypeOf, type Order, pair} from './parameters.js'

const pairs = z.object({parameter: z.array(z.object(pair)).optional()}).prefault({})

/** Version 1 names the credential's type in words of its own. */
export const LEGACY_CREDENTIALS: Readonly<Record<string, string>> = {
  basicAuth: 'httpBasicAuth',
  digestAuth: 'httpDigestAuth',
  headerAuth: 'httpHeaderAuth',
  queryAuth: 'httpQueryAuth',
  oAuth1: 'oAuth1Api',
  oAuth2: 'oAuth2Api',
}

/** Versions 1 and 2. */
export const legacyParameters = z.object({
  authentication: text('none'),
  genericAuthType: text(),
  nodeCredentialType: text(),
  requestMethod: text('GET'),
  url: text(),
  allowUnauthorizedCerts: flag(false),
  responseFormat: z.enum(['file', 'json', 'string']).default('json'),
  dataPropertyName: text('data'),
  jsonParameters: flag(false),
  sendBinaryData: flag(false),
  binaryPropertyName: text('data'),
  bodyParametersJson: anything(),
  headerParametersJson: anything(),
  queryParametersJson: anything(),
  bodyParametersUi: pairs,
  headerParametersUi: pairs,
  queryParametersUi: pairs,
  options: z
    .object({
      batchInterval: z.coerce.number().default(0),
      batchSize: z.coerce.number().default(1),
      bodyContentType: z.enum(['json', 'raw', 'multipart-form-data', 'form-urlencoded']).default('json'),
      bodyContentCustomMimeType: text(),
      fullResponse: flag(false),
      followAllRedirects: flag(false),
      followRedirect: flag(true),
      ignoreResponseCode: flag(false),
      proxy: text(),
      splitIntoItems: flag(false),
      timeout: z.coerce.number().default(3_600_000),
      useQueryString: flag(false),
    })
    .prefault({}),
})

type Parameters = z.output<typeof legacyParameters>

export function legacyOrderOf(given: Parameters, item: Item): Order {
  const {options, requestMethod: method, authentication} = given
  const responseFormat = given.responseFormat === 'string' ? 'text' : given.responseFormat
  const follows = options.followAllRedirects || (options.followRedirect && (method === 'GET' || method === 'HEAD'))
  const customType = options.bodyContentCustomMimeType && {'content-type': options.bodyContentCustomMimeType}
  const headers = {accept: ACCEPT[responseFormat], ...asHeaders(fields(given, 'header')), ...customType}
  return {
    call: {
      method,
      url: parseUrl(given.url),
      query: fields(given, 'query'),
      arrayFormat: options.useQueryString ? 'repeat' : 'indices',
      ...reconciled(['PATCH', 'POST', 'PUT', 'DELETE'].includes(method) ? bodyOf(given, item) : undefined, headers),
      maxRedirects: follows ? 21 : 0,
      timeoutMs: options.timeout,
      proxy: options.proxy || undefined,
      tls: given.allowUnauthorizedCerts ? {rejectUnauthorized: false} : undefined,
    },
    reading: {
      responseFormat,
      fullResponse: options.fullResponse,
      neverError: options.ignoreResponseCode,
      outputPropertyName: given.dataPropertyName,
      parsesText: true,
      splitsArrays: options.splitIntoItems,
    },
    credentialType:
      authentication === 'none' ? undefined : (LEGACY_CREDENTIALS[authentication] ?? credentialTypeOf(given)),
    batch: {batchSize: options.batchSize, batchInterval: options.batchInterval},
  }
}

function fields(given: Parameters, part: 'query' | 'header' | 'body'): Fields {
  if (given.jsonParameters) return fieldsOfJson(given[`${part}ParametersJson`], `${part}ParametersJson`)
  return (part === 'query' ? allOfEachName : lastOfEachName)(given[`${part}ParametersUi`].parameter ?? [])
}

function bodyOf(given: Parameters, item: Item): Body | undefined {
  const type = given.options.bodyContentType
  if (given.jsonParameters && given.sendBinaryData) {
    if (type !== 'multipart-form-data') return {kind: 'file', file: inputFileOf(item, given.binaryPropertyName)}
    // Each entry is "part:field", or a field that is sent as "file".
    const entries = given.binaryPropertyName.split(',').map((entry) => entry.trim().split(':').reverse())
    return {
      kind: 'multipart',
      parts: entries.map(([field = '', name = 'file']) => ({name, file: inputFileOf(item, field)})),
    }
  }
  if (given.jsonParameters && type === 'raw') return {kind: 'text', text: asText(given.bodyParametersJson)}
  if (given.jsonParameters && type === 'json') return jsonBody(given.bodyParametersJson, 'bodyParametersJson')
  const value = fields(given, 'body')
  // As in n8n, a list that was emptied still makes a body.
  if (Object.keys(value).length === 0 && (given.jsonParameters || !given.bodyParametersUi.parameter)) return undefined
  if (type !== 'multipart-form-data') return {kind: type === 'form-urlencoded' ? 'form' : 'json', value}
  return multipartOf(value)
}
