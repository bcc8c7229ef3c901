import type {CallerResponse, Chunk} from '../../engine/host.js'
import {jsonResponse, valueResponse} from '../../engine/responses.js'
import type {RunExecutionData} from '../../engine/run-object.js'
import {type ToolAnswer, toolResponse} from '../../engine/tool.js'
import type {ReplyPlan} from '../../engine/trigger.js'
import {getField} from '../../nodes/shared/fields.js'
import type {FinalStatus} from '../../store/execution-row.js'

/** How an execution left the loop, as far as its caller is concerned. */
export interface Leaving {
  readonly executionId: string
  readonly status: FinalStatus | 'waiting'
  readonly run?: RunExecutionData
}

export interface LastAnswer {
  readonly response: CallerResponse
  readonly failure?: Chunk
}

/** All that a caller is told of a node's error. */
export const PUBLIC_ERROR = 'Error in workflow'

export function errorChunk(content: string, nodeName = '', nodeId?: string): Chunk {
  return {type: 'error', content, metadata: {nodeId, nodeName, runIndex: 0, itemIndex: 0, timestamp: Date.now()}}
}

/** A chunk as a streamed response has it. */
export function lineOf(chunk: Chunk): string {
  return `${JSON.stringify(chunk)}\n`
}

/** What a caller that is still waiting gets when its execution ends or pauses. An error's details stay private. */
export function lastAnswer(reply: ReplyPlan, {executionId, status, run}: Leaving): LastAnswer {
  if (reply.mode === 'tool') return {response: toolResult(reply.answer, {executionId, status, run})}
  if (status === 'success' || status === 'waiting') {
    if (reply.mode === 'lastNode' && run) return {response: lastNodeResponse(reply, run)}
    return {response: jsonResponse(200, undefined)}
  }
  const message = status === 'error' ? PUBLIC_ERROR : `Execution ${executionId} has ended as ${status}`
  const {error, lastNodeExecuted = ''} = run?.resultData ?? {}
  return {
    response: jsonResponse(500, {message}),
    failure: reply.mode === 'streaming' ? errorChunk(message, lastNodeExecuted, error?.node?.id) : undefined,
  }
}

/** The last node's reply as a stream. Only a field that is named like a reply counts, as the rest may be private. */
export function lastWords({status, run}: Leaving): Chunk[] {
  if (status !== 'success' || !run) return []
  const {runData, lastNodeExecuted: nodeName = ''} = run.resultData
  const runs = runData[nodeName] ?? []
  const {output, text, message} = runs.at(-1)?.data?.main?.[0]?.[0]?.json ?? {}
  const words = output ?? text ?? message ?? ''
  if (words === '') return []
  const metadata = {nodeName, runIndex: runs.length - 1, itemIndex: 0, timestamp: Date.now()}
  return [
    {type: 'begin', metadata},
    {type: 'item', content: typeof words === 'string' ? words : JSON.stringify(words), metadata},
    {type: 'end', metadata},
  ]
}

/** A model is told why its call failed, so that it can try another. */
function toolResult(answer: ToolAnswer, {executionId, status, run}: Leaving): CallerResponse {
  if (status === 'success' && run) return {status: 200, headers: {}, body: toolResponse(run, answer)}
  const error = status === 'error' ? run?.resultData.error : undefined
  const reason = error && [error.message, error.description].filter(Boolean).join('\n\n')
  const state = status === 'waiting' ? 'is waiting, and will go on without this call' : `has ended as ${status}`
  return jsonResponse(500, {message: reason ?? `Execution ${executionId} ${state}`})
}

function lastNodeResponse(reply: ReplyPlan & {mode: 'lastNode'}, {resultData}: RunExecutionData): CallerResponse {
  // As in n8n, only the first output counts: items that an If sent the other way are no answer.
  const items = resultData.runData[resultData.lastNodeExecuted ?? '']?.at(-1)?.data?.main?.[0] ?? []
  const {status, headers, data, property} = reply
  const refusal = (message: string): CallerResponse => jsonResponse(500, {code: 0, message})
  if (data === 'noData') return jsonResponse(status, undefined, headers)
  if (data === 'allEntries')
    return jsonResponse(
      status,
      items.map(({json}) => json),
      headers,
    )
  const [first] = items
  if (!first) return refusal(data === 'firstEntryJson' ? 'No item to return was found' : 'No item was found to return')
  if (data === 'firstEntryBinary') {
    if (!first.binary) return refusal('No binary data was found to return')
    const binary = property !== undefined && Object.hasOwn(first.binary, property) ? first.binary[property] : undefined
    if (!binary) return refusal(`The binary property '${property}' which should be returned does not exist`)
    return {status, headers: {...headers, 'content-type': binary.mimeType}, body: binary}
  }
  const value = property === undefined ? first.json : getField(first.json, property)
  const typed = reply.contentType ? {...headers, 'content-type': reply.contentType} : headers
  return valueResponse(status, value, typed)
}

/** The answer to a caller whose execution cannot give one. */
export function failing(reply: ReplyPlan, status: number, message: string): LastAnswer {
  return {
    response: jsonResponse(status, {message}),
    failure: reply.mode === 'streaming' ? errorChunk(message) : undefined,
  }
}
