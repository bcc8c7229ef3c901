import type {Readable} from 'node:stream'
import {buffer} from 'node:stream/consumers'
import {sendCall} from '../../../outbound/call.js'
import {type HttpResponse, readBytes, readText} from '../../../outbound/client.js'
import {requestEffect} from '../../../outbound/effect.js'
import {NodeApiError} from '../../../outbound/errors.js'
import {StoredFile} from '../../../outbound/helper-bodies.js'
import {fromLegacyOptions, fromOptions, type HelperRequest} from '../../../outbound/helper-options.js'
import {jsonOrText, resultOf} from '../../../outbound/helper-results.js'
import {refusalIn, transcriptOf} from '../../../outbound/transcript.js'
import {messageOf} from '../../../support/errors.js'
import {isJsonObject} from '../../../support/json.js'
import {activity} from '../activity.js'
import type {Loose, RequestOptions} from '../classes.js'
import type {NodeCall} from '../node-call.js'
import {asReadable} from '../remote-files.js'
import {modelEffect} from '../sub-nodes/model-calls.js'

/** `helpers.httpRequest`, or the older `helpers.request`. */
export type Generation = 'current' | 'legacy'

/** Nodes, and n8n's `NodeApiError`, read a failed request's details by this class's name and fields. */
export class AxiosError extends Error {
  override readonly name = 'AxiosError'
  readonly isAxiosError = true
  declare readonly response?: {readonly status: number}

  toJSON(): object {
    const {name, message, code, status} = this as unknown as Loose
    return {name, message, code, status}
  }
}

export async function helperRequestOf(
  call: NodeCall,
  generation: Generation,
  given: RequestOptions,
): Promise<HelperRequest> {
  const options = await withStreamsSettled(call, given)
  return generation === 'legacy' ? fromLegacyOptions(options) : fromOptions(options)
}

/** Sends a node's request with baton's one HTTP client, as an effect. */
export async function send(call: NodeCall, generation: Generation, given: RequestOptions): Promise<unknown> {
  const request = await helperRequestOf(call, generation, given)
  const {method, url} = request.call
  const effect = (activity.getStore() && modelEffect(method, url, given.body)) ?? requestEffect(method, url)
  const work = (): Promise<unknown> =>
    exchange(call, generation, given, request).catch(async (error) => {
      // The node must get its own error, also once the parent has stopped listening.
      await call.parent.call('noteFailedRequest', transcriptOf(request.call, refusalIn(error))).catch(() => {})
      throw error
    })
  if (request.format !== 'bytes' && !wantsStream(given)) return call.perform(effect, work)
  await call.begin(effect)
  return work()
}

/** A login is made only when its token has expired, so it takes no place among the effects, and its answer is a secret. */
export async function sendLogin(call: NodeCall, given: RequestOptions): Promise<unknown> {
  return exchange(call, 'current', given, await helperRequestOf(call, 'current', given))
}

function wantsStream({useStream, encoding}: RequestOptions): boolean {
  return Boolean(useStream) || encoding === 'stream'
}

async function exchange(
  call: NodeCall,
  generation: Generation,
  given: RequestOptions,
  request: HelperRequest,
): Promise<unknown> {
  const {signal, loader, resources, files} = call
  const stop = given.abortSignal instanceof AbortSignal ? AbortSignal.any([signal, given.abortSignal]) : signal
  try {
    const host = {settings: loader.settings, resources, files, signal: stop, traceHeaders: call.facts.traceHeaders}
    const response = await sendCall(request.call, host)
    const {status, statusText, headers} = response
    if (status >= 300 && !request.tolerates(status)) throw await refusal(response, request, generation)
    if (!wantsStream(given)) return await resultOf(response, request)
    // `prepareBinaryData` takes a file's type from these, as in n8n only for the older helper.
    const body = generation === 'legacy' ? Object.assign(response.body, {headers}) : response.body
    return request.fullResponse ? {body, headers, statusCode: status, statusMessage: statusText} : body
  } catch (error) {
    throw error instanceof NodeApiError
      ? Object.assign(new AxiosError(messageOf(error.cause ?? '') || error.message), {code: error.httpCode})
      : error
  }
}

async function refusal(response: HttpResponse, {format}: HelperRequest, generation: Generation): Promise<AxiosError> {
  const {status, statusText, headers} = response
  const head = {status, statusText, headers}
  const code = status >= 400 && status < 500 ? 'ERR_BAD_REQUEST' : 'ERR_BAD_RESPONSE'
  const content = format === 'bytes' && generation === 'current' ? await readBytes(response) : await readText(response)
  const data = format === 'json' ? jsonOrText(`${content}`) : content
  if (generation === 'current') {
    return Object.assign(new AxiosError(`Request failed with status code ${status}`), {
      code,
      status,
      response: {...head, data},
    })
  }
  const details = {code, status, statusCode: status, error: data, response: head}
  return Object.assign(new AxiosError(`${status} - ${JSON.stringify(data)}`), details)
}

const isStream = (value: unknown): value is Readable => typeof (value as Readable | undefined)?.pipe === 'function'
const drained = new WeakMap<object, Promise<Buffer | StoredFile>>()

/**
 * A request may be sent again, after a redirect or with a new token, and a stream can be read only once. So a stored
 * file is named rather than read, and any other stream is read into memory.
 */
async function withStreamsSettled(call: NodeCall, options: RequestOptions): Promise<RequestOptions> {
  const settle = (stream: Readable): Promise<Buffer | StoredFile> => {
    const file = call.files.sourceOf(stream)
    const content = drained.get(stream) ?? (file ? Promise.resolve(new StoredFile(file)) : buffer(asReadable(stream)))
    drained.set(stream, content)
    return content
  }
  const inField = async (field: unknown): Promise<unknown> => {
    if (isStream(field)) return settle(field)
    if (Array.isArray(field)) return Promise.all(field.map(inField))
    return isJsonObject(field) && isStream(field.value) ? {...field, value: await settle(field.value)} : field
  }
  const withType = (body: unknown, type: unknown): RequestOptions => {
    const others = Object.entries(options.headers ?? {}).filter(([name]) => name.toLowerCase() !== 'content-type')
    return {
      ...options,
      body,
      form: undefined,
      formData: undefined,
      headers: {...Object.fromEntries(others), 'content-type': type},
    }
  }
  const content = options.formData ?? options.form ?? options.body
  if (content instanceof FormData) {
    const encoded = new Response(content)
    return withType(Buffer.from(await encoded.arrayBuffer()), encoded.headers.get('content-type'))
  }
  if (isStream(content)) {
    // The `form-data` package's forms are streams that know their boundary.
    const type = (content as {getHeaders?(): Loose}).getHeaders?.()['content-type']
    return type ? withType(await settle(content), type) : {...options, body: await settle(content)}
  }
  if (!isJsonObject(content) || Object.getPrototypeOf(content) !== Object.prototype || options.form) return options
  const isMultipart = options.formData || /multipart\/form-data/i.test(JSON.stringify(options.headers ?? {}))
  if (!isMultipart) return options
  const fields = await Promise.all(Object.entries(content).map(async ([name, field]) => [name, await inField(field)]))
  return {...options, [options.formData ? 'formData' : 'body']: Object.fromEntries(fields)}
}
