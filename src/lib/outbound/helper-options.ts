import {z} from 'zod'
import {NodeOperationError} from '../engine/errors.js'
import type {Call} from './call.js'
import {parseUrl} from './client.js'
import {asHeaders} from './fields.js'
import {basicAuthorization} from './headers.js'
import {currentBody, legacyBody} from './helper-bodies.js'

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

const optional = <T extends z.ZodType>(schema: T): z.ZodType<z.output<T> | undefined> =>
  schema.nullish().transform((value) => value ?? undefined)
const text = optional(z.coerce.string())
const number = optional(z.coerce.number())
const flag = optional(z.coerce.boolean())
/** As in n8n, anything else in such a place is passed over. */
const fields = optional(z.record(z.string(), z.unknown())).catch(undefined)
const login = optional(z.object({username: text, password: text, user: text, pass: text, bearer: text}))
const arrayFormat = optional(z.enum(['indices', 'brackets', 'repeat', 'comma']))

const common = z.object({
  url: text,
  uri: text,
  baseURL: text,
  method: text,
  headers: fields,
  qs: fields,
  body: z.unknown().optional(),
  auth: login,
  json: flag,
  timeout: number,
  maxRedirects: number,
  agentOptions: optional(z.object({ca: text, cert: text, key: text, passphrase: text, rejectUnauthorized: flag})),
  proxy: optional(z.string().or(z.object({protocol: text, host: z.string(), port: number, auth: login}))),
})

const current = common.extend({
  arrayFormat,
  encoding: text,
  disableFollowRedirect: flag,
  returnFullResponse: flag,
  skipSslCertificateValidation: flag,
  ignoreHttpStatusErrors: optional(z.boolean().or(z.object({except: z.array(z.number())}))),
})

const legacy = common.extend({
  form: optional(z.string().or(fields)),
  formData: fields,
  encoding: z.string().nullish(),
  useStream: flag,
  useQuerystring: flag,
  qsStringifyOptions: optional(z.object({arrayFormat})),
  followRedirect: flag,
  followAllRedirects: flag,
  resolveWithFullResponse: flag,
  simple: flag,
  rejectUnauthorized: flag,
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
  const accept = given.json ? 'application/json' : 'application/json, text/plain, */*'
  const body = call.method === 'GET' ? undefined : currentBody(given.body, call.headers['content-type'])
  return {
    call: {...call, body, headers: {accept, ...call.headers}},
    format: isBinary ? 'bytes' : encoding === 'text' ? 'text' : 'json',
    fullResponse: given.returnFullResponse === true,
    tolerates: (status) => (typeof ignored === 'object' ? !ignored.except.includes(status) : ignored === true),
  }
}

/** From n8n's `IRequestOptions`, which follow the `request` package. The URL may come first, on its own. */
export function fromLegacyOptions(first: unknown, second?: object): HelperRequest {
  const given = checked(legacy, typeof first === 'string' ? {...second, uri: first} : first)
  const arrays = given.useQuerystring ? 'repeat' : (given.qsStringifyOptions?.arrayFormat ?? 'indices')
  const mayRedirect = given.followAllRedirects || /^(GET|HEAD)$/i.test(given.method ?? 'GET')
  const call = callOf(given, arrays, mayRedirect && given.followRedirect !== false, given.rejectUnauthorized !== false)
  const headers = {accept: given.json ? 'application/json' : '*/*', ...call.headers}
  return {
    call: {...call, headers, body: legacyBody(given, call.headers['content-type'])},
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
  const headers = {...asHeaders(given.headers ?? {}), ...asHeaders({authorization})}
  const tls = checksCertificates ? given.agentOptions : {...given.agentOptions, rejectUnauthorized: false}
  return {
    method,
    url: parseUrl(url),
    headers,
    query: given.qs ?? {},
    arrayFormat,
    timeoutMs: given.timeout || 300_000,
    maxRedirects: followsRedirects ? (given.maxRedirects ?? 21) : 0,
    proxy: proxyOf(given.proxy),
    tls,
  }
}

function proxyOf(proxy: z.output<typeof common>['proxy']): string | undefined {
  if (typeof proxy !== 'object') return proxy || undefined
  const {protocol = 'http', host, port, auth} = proxy
  const url = parseUrl(`${protocol.replace(/:$/, '')}://${host}${port ? `:${port}` : ''}`)
  return Object.assign(url, {username: auth?.username ?? '', password: auth?.password ?? ''}).href
}
