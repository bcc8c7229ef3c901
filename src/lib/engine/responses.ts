import {copyFields} from '../support/json.js'
import type {CallerResponse} from './host.js'

export const JSON_TYPE = 'application/json; charset=utf-8'
const HTML_TYPE = 'text/html; charset=utf-8'

type Headers = CallerResponse['headers']

const JSON_HEADERS: Headers = {'content-type': JSON_TYPE}

export function jsonResponse(status: number, value: unknown, headers?: Headers): CallerResponse {
  return {status, headers: headers ? withType(headers, JSON_TYPE) : JSON_HEADERS, body: JSON.stringify(value)}
}

/** Text is taken for HTML unless the headers say otherwise, as in n8n. */
export function textResponse(status: number, body: string, headers: Headers = {}): CallerResponse {
  return {status, headers: withType(headers, HTML_TYPE), body}
}

export function valueResponse(status: number, value: unknown, headers?: Headers): CallerResponse {
  return typeof value === 'string' ? textResponse(status, value, headers) : jsonResponse(status, value, headers)
}

/** Text leaves as UTF-8, so a type that the author chose is made to say so. */
function withType(headers: Headers, fallback: string): Headers {
  const chosen = headers['content-type']
  const type = typeof chosen === 'string' ? `${chosen.replace(/;\s*charset=[^;]*/i, '')}; charset=utf-8` : fallback
  return copyFields(headers, {'content-type': type})
}
