import {STATUS_CODES} from 'node:http'
import {NodeOperationError} from '../engine/errors.js'
import {codeOf, messageOf} from '../support/errors.js'
import {isJsonObject, type Json, parseJson} from '../support/json.js'

const MAX_DESCRIPTION = 2000
const MESSAGE_KEYS = [
  'message',
  'error_description',
  'error',
  'errors',
  'errorMessage',
  'msg',
  'detail',
  'description',
  'title',
]

/** An outside service refused a request, or could not be reached. It never holds the request, where secrets are. */
export class NodeApiError extends NodeOperationError {
  override readonly name: string = 'NodeApiError'
  /** What the service answered, if it did. */
  body?: string
}

export function statusError(status: number, body: string): NodeApiError {
  const description = (messageIn(parseJson(body)) ?? body).slice(0, MAX_DESCRIPTION) || undefined
  const message = `The service answered ${status} ${STATUS_CODES[status] ?? ''}`.trim()
  return Object.assign(new NodeApiError(message, {httpCode: `${status}`, description}), {body})
}

export function connectionError(cause: unknown, {host}: URL): NodeApiError {
  const code = codeOf(cause)
  if (code?.endsWith('_TIMEOUT')) {
    return new NodeApiError(`${host} did not answer in time`, {httpCode: 'ECONNABORTED', cause})
  }
  const httpCode = code === 'UND_ERR_SOCKET' ? 'ECONNRESET' : code
  return new NodeApiError(`The request to ${host} failed: ${messageOf(cause) || code}`, {httpCode, cause})
}

/** Services put their explanation under many names, and at several depths. */
function messageIn(value: Json | undefined, depth = 0): string | undefined {
  if (typeof value === 'string') return value
  if (depth > 3) return undefined
  if (Array.isArray(value)) return value.flatMap((each) => messageIn(each, depth + 1) ?? []).join(' | ') || undefined
  return isJsonObject(value) ? MESSAGE_KEYS.map((key) => messageIn(value[key], depth + 1)).find(Boolean) : undefined
}
