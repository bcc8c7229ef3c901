import {parseJson} from '../support/json.js'
import {type HttpResponse, readBytes, readText} from './client.js'
import {statusError} from './errors.js'
import type {HelperRequest} from './helper-options.js'

/** What a request helper gives its caller. A refusal is thrown with its status under each name that callers look for. */
export async function resultOf(response: HttpResponse, request: HelperRequest): Promise<unknown> {
  const {status, statusText, headers} = response
  if (status >= 300 && !request.tolerates(status)) {
    const text = await readText(response)
    const data = jsonOrText(text)
    const details = {status, statusCode: status, error: data, response: {status, headers, data}}
    throw Object.assign(statusError(status, text), details, {message: `Request failed with status code ${status}`})
  }
  const content = request.format === 'bytes' ? await readBytes(response) : await readText(response)
  const parsed = request.format === 'json' ? jsonOrText(`${content}`) : content
  const body = content === '' && request.dropsEmptyText ? undefined : parsed
  return request.fullResponse ? {body, headers, statusCode: status, statusMessage: statusText} : body
}

export function jsonOrText(text: string): unknown {
  const json = parseJson(text)
  return json === undefined ? text : json
}
