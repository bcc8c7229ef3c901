import omit from 'lodash-es/omit.js'
import {isJsonObject, type Json} from '../../support/json.js'
import type {Evidence} from '../../workflow/evidence.js'
import type {Execution} from '../api/client.js'
import {plain} from '../terminal/style.js'
import {counted} from '../terminal/wording.js'
import {currentNode} from './outcome.js'

const MAX_FIELDS = 12
const MAX_LINE = 400
/** They tell nothing of a failure, so only the page and the JSON have them. */
const DULL_HEADERS = ['accept', 'connection', 'content-length', 'date', 'keep-alive', 'transfer-encoding']

/** One part of the evidence, as the terminal and the page both show it. */
export interface EvidencePart {
  readonly label: string
  readonly heading?: string
  readonly headers?: Json
  readonly content?: Json
}

/** Of the node at which the execution failed. */
export function evidenceOf(execution: Execution): Evidence | undefined {
  const {runData} = execution.data.resultData
  const node = currentNode(execution)
  return node !== undefined && Object.hasOwn(runData, node) ? runData[node]?.at(-1)?.metadata?.evidence : undefined
}

export function partsOf({itemIndex, itemCount, input, parameters, request, response}: Evidence): EvidencePart[] {
  const which = itemCount > 1 ? `item ${itemIndex}, of ${counted(itemCount, 'item')}` : undefined
  const parts = [
    request && {
      label: 'Request',
      heading: `${request.method} ${request.url}`,
      headers: request.headers,
      content: request.body,
    },
    response && {label: 'Answer', heading: `${response.status}`, headers: response.headers, content: response.body},
    {label: 'Input', heading: which, content: input},
    {label: 'Params', content: parameters},
  ]
  return parts.flatMap((part) => part ?? [])
}

/** A line for each field, so that a long one, such as a webhook's headers, hides no other. Empty ones are left out. */
export function fieldLines(value: Json | undefined): string[] {
  if (!isJsonObject(value)) return value === undefined ? [] : [plain(textOf(value), MAX_LINE)]
  const fields = Object.entries(value).filter(([, each]) => textOf(each) !== '{}')
  const lines = fields.slice(0, MAX_FIELDS).map(([name, each]) => plain(`${name}: ${textOf(each)}`, MAX_LINE))
  return fields.length > MAX_FIELDS ? [...lines, `and ${counted(fields.length - MAX_FIELDS, 'more field')}`] : lines
}

/** An HTTP message has its headers by the line, and then its body in one piece. */
export function partLines({heading, headers, content}: EvidencePart): string[] {
  const body = headers === undefined || content === undefined ? content : textOf(content)
  return [...fieldLines(heading), ...fieldLines(omit(Object(headers), DULL_HEADERS)), ...fieldLines(body)]
}

function textOf(value: Json | undefined): string {
  return typeof value === 'string' ? value : JSON.stringify(value)
}
