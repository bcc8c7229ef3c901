import mime from 'mime-types'
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject} from '../../support/json.js'
import type {BinaryData} from '../../workflow/items.js'
import {parseJson} from '../shared/convert.js'
import type {Call} from './call.js'
import {basicAuthorization, parseUrl} from './client.js'
import {asHeaders} from './parameters.js'
import {asText, type Body, type Fields, FORM_TYPE, type Part} from './payloads.js'

const BYTES_TYPE = 'application/octet-stream'

/** What the options of `helpers.httpRequest` or of the older `helpers.request` ask for. */
export interface HelperRequest {
  readonly call: Call
  /** `json` leaves a body that is not JSON as text. */
  readonly format: 'json' | 'text' | 'bytes'
  readonly fullResponse: boolean
  /** Whether an empty text is given as `undefined`. */
  readonly dropsEmptyText?: boolean
  tolerates(status: number): boolean
}

/** May stand wherever options take a buffer. It is streamed from the file store, afresh for each try. */
export class StoredFile {
  constructor(readonly file: BinaryData) {}
}

const optional = <T extends z.ZodType>(schema: T): z.ZodType<z.output<T> | undefined> =>
  schema.nullish().transform((value) => value ?? undefined)
const text = optional(z.coerce.string())
const number = optional(z.coerce.number())
const flag = optional(z.coerce.boolean())
const fields = optional(z.record(z.string(), z.unknown()))
const login = optional(z.object({username: text, password: text, user: text, pass: text, bearer: text}))
const arrayFormat = optional(z.enum(['indices', 'brackets', 'repeat', 'comma']))

const common = z.object({
  ...{url: text, uri: text, baseURL: text, method: text, headers: fields, qs: fields, body: z.unknown().optional()},
  ...{auth: login, json: flag, timeout: number, maxRedirects: number},
  proxy: optional(z.string().or(z.object({protocol: text, host: z.string(), port: number, auth: login}))),
})

const current = common.extend({
  ...{arrayFormat, encoding: text, disableFollowRedirect: flag, returnFullResponse: flag},
  skipSslCertificateValidation: flag,
  ignoreHttpStatusErrors: optional(z.boolean().or(z.object({except: z.array(z.number())}))),
})

const legacy = common.extend({
  ...{form: optional(z.string().or(fields)), formData: fields, encoding: z.string().nullish(), useStream: flag},
  ...{useQuerystring: flag, qsStringifyOptions: optional(z.object({arrayFormat}))},
  ...{followRedirect: flag, resolveWithFullResponse: flag, simple: flag, rejectUnauthorized: flag},
})

/** From n8n's `IHttpRequestOptions`. */
export function fromOptions(options: unknown): HelperRequest {
  const given = checked(current, options)
  const {encoding, ignoreHttpStatusErrors: ignored} = given
  const call = callOf(
    given,
    given.arrayFormat ?? 'indices',
    !given.disableFollowRedirect,
    !given.skipSslCertificateValidation,
  )
  const isBinary = encoding === 'arraybuffer' || encoding === 'blob' || encoding === 'stream'
  return {
    call,
    format: isBinary ? 'bytes' : encoding === 'text' ? 'text' : 'json',
    fullResponse: given.returnFullResponse === true,
    tolerates: (status) => (typeof ignored === 'object' ? !ignored.except.includes(status) : ignored === true),
  }
}

/** From n8n's `IRequestOptions`, which follow the `request` package. The URL may come first, on its own. */
export function fromLegacyOptions(first: unknown, second?: object): HelperRequest {
  const given = checked(legacy, typeof first === 'string' ? {...second, uri: first} : first)
  const arrays = given.useQuerystring ? 'repeat' : (given.qsStringifyOptions?.arrayFormat ?? 'indices')
  const call = callOf(given, arrays, given.followRedirect !== false, given.rejectUnauthorized !== false)
  const isJsonText = given.json && call.body?.kind === 'text' && !Object.hasOwn(call.headers, 'content-type')
  const plain: Body | undefined = isJsonText
    ? {kind: 'json', value: parseJson(`${given.body}`) ?? given.body}
    : call.body
  const body = given.formData ? multipartOf(given.formData) : given.form ? bodyOf(given.form, FORM_TYPE) : plain
  // This helper sends even an empty object, unless the method has no use for a body.
  const isEmpty = !body && isJsonObject(given.body) && !['GET', 'HEAD', 'OPTIONS'].includes(call.method)
  return {
    call: {...call, body: isEmpty ? {kind: 'json', value: {}} : body},
    format: given.encoding === null || given.useStream ? 'bytes' : given.json ? 'json' : 'text',
    dropsEmptyText: true,
    fullResponse: given.resolveWithFullResponse === true,
    tolerates: () => given.simple === false,
  }
}

function checked<T>(schema: z.ZodType<T>, options: unknown): T {
  const result = schema.safeParse(options)
  if (result.success) return result.data
  throw new NodeOperationError(`The request's options are not valid: ${z.prettifyError(result.error)}`)
}

function callOf(
  given: z.output<typeof common>,
  arrayFormat: Call['arrayFormat'],
  followsRedirects: boolean,
  checksCertificates: boolean,
): Call {
  const {baseURL, url: path = given.uri ?? '', auth} = given
  const method = (given.method ?? 'GET').toUpperCase()
  const isRelative = baseURL && !/^https?:\/\//i.test(path)
  const url = isRelative ? `${path ? baseURL.replace(/\/?$/, '/') : baseURL}${path.replace(/^\/+/, '')}` : path
  const authorization =
    auth &&
    (auth.bearer ? `Bearer ${auth.bearer}` : basicAuthorization(auth.username ?? auth.user, auth.password ?? auth.pass))
  const accept = given.json ? 'application/json' : 'application/json, text/plain, */*'
  const headers = {accept, ...asHeaders({...given.headers}), ...asHeaders({authorization})}
  const type = Object.entries(headers).find(([name]) => name === 'content-type')?.[1]
  return {
    method,
    url: parseUrl(url),
    headers,
    query: given.qs ?? {},
    arrayFormat,
    body: method === 'GET' || method === 'HEAD' ? undefined : bodyOf(given.body, type),
    timeoutMs: given.timeout || 300_000,
    maxRedirects: followsRedirects ? (given.maxRedirects ?? 21) : 0,
    proxy: proxyOf(given.proxy),
    tls: checksCertificates ? undefined : {rejectUnauthorized: false},
  }
}

function proxyOf(proxy: z.output<typeof common>['proxy']): string | undefined {
  if (typeof proxy !== 'object') return proxy || undefined
  const {protocol = 'http', host, port, auth} = proxy
  const url = parseUrl(`${protocol.replace(/:$/, '')}://${host}${port ? `:${port}` : ''}`)
  return Object.assign(url, {username: auth?.username ?? '', password: auth?.password ?? ''}).href
}

function bodyOf(body: unknown, type: string | undefined): Body | undefined {
  if (body === undefined || body === null || body === '') return undefined
  if (Buffer.isBuffer(body)) return {kind: 'bytes', bytes: body, type: BYTES_TYPE}
  if (body instanceof StoredFile) return {kind: 'file', file: body.file}
  if (typeof body === 'string') return {kind: 'text', text: body, type: type ?? FORM_TYPE}
  if (body instanceof URLSearchParams) return {kind: 'text', text: `${body}`, type: FORM_TYPE}
  if (isJsonObject(body) && Object.keys(body).length === 0) return undefined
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
    const mimeType = options?.contentType ?? (mime.lookup(options?.filename ?? '') || BYTES_TYPE)
    if (value instanceof StoredFile) return {name, file: {...value.file, fileName: options?.filename, mimeType}}
    if (!Buffer.isBuffer(value) && !options?.filename) return {name, text: asText(value)}
    const data = (Buffer.isBuffer(value) ? value : Buffer.from(asText(value))).toString('base64')
    return {name, file: {data, fileName: options?.filename, mimeType}}
  }
  const parts = Object.entries(form).flatMap(([name, field]) => [field ?? []].flat().map((one) => partOf(name, one)))
  return {kind: 'multipart', parts}
}
