import type {Json} from '../support/json.js'
import type {Transcript} from '../workflow/evidence.js'
import type {Call} from './call.js'
import type {AnswerHeaders} from './headers.js'
import {asText, type Body, withQuery} from './payloads.js'

/** Far more than is stored, so that JSON of a usual size stays whole and its secrets can be told by their names. */
const MAX_BODY_LENGTH = 2 ** 16

export interface Refusal {
  readonly status: number
  readonly headers: AnswerHeaders
  readonly body: unknown
}

/** Of the call as its node described it, and so without what a credential added as it was sent. */
export function transcriptOf(call: Call, refusal?: Refusal): Transcript {
  const {method, url, query, arrayFormat, headers, body} = call
  return {
    request: {method, url: withQuery(url, query, arrayFormat).href, headers, body: body && textOf(contentOf(body))},
    response: refusal && {status: refusal.status, headers: refusal.headers as Json, body: textOf(refusal.body)},
  }
}

/** The answer that a request helper's error carries, where n8n's nodes and Code look for it. */
export function refusalIn(thrown: unknown): Refusal | undefined {
  const {response, error} = Object(thrown)
  return response && {status: response.status, headers: response.headers, body: response.data ?? error}
}

function contentOf(body: Body): unknown {
  switch (body.kind) {
    case 'json':
      return body.source ?? body.value
    case 'form':
      return body.value
    case 'text':
      return body.text
    case 'bytes':
      return `[${body.bytes.length} bytes]`
    case 'file':
      return `[a file, ${body.file.mimeType}]`
    case 'multipart':
      return body.parts.map((part) => ({name: part.name, value: 'text' in part ? part.text : '[a file]'}))
  }
}

function textOf(content: unknown): string | undefined {
  const text = Buffer.isBuffer(content) ? content.toString('utf8', 0, MAX_BODY_LENGTH) : asText(content)
  return text.slice(0, MAX_BODY_LENGTH) || undefined
}
