import {chatPromptOf} from '../../engine/chat.js'
import type {Chunk} from '../../engine/host.js'
import type {RunExecutionData} from '../../engine/run-object.js'
import type {FinalStatus} from '../../store/execution-row.js'
import type {ChatPrompt} from '../../workflow/chat-prompt.js'
import type {NodeRun} from '../../workflow/items.js'
import {lastAnswer} from '../callers/replies.js'

export interface NodeEvent {
  readonly type: 'node'
  readonly data: {node: string; runIndex: number; items: number; error?: string} & Pick<
    NodeRun,
    'executionIndex' | 'executionStatus' | 'startTime' | 'executionTime'
  >
}

export interface ChunkEvent {
  readonly type: 'chunk'
  readonly data: Chunk
}

/** Some chunks or node runs are no longer kept. */
export interface GapEvent {
  readonly type: 'gap'
  readonly data: Record<string, never>
}

export interface EndEvent {
  readonly type: 'end'
  /** `status` is null when the execution was deleted, or not saved, before anybody saw how it ended. */
  readonly data: {status: FinalStatus | null; error?: string}
}

export interface WaitingEvent {
  readonly type: 'waiting'
  readonly data: {node?: string; waitTill?: string; message?: ChatPrompt; pause?: number}
}

/** What a watcher of an execution is told. */
export type LiveEvent = NodeEvent | ChunkEvent | WaitingEvent | GapEvent | EndEvent

/** How an execution ended, with the chunk that tells a chat of a failure. */
export type Finale = EndEvent & {readonly failure?: Chunk}

export const GAP: GapEvent = {type: 'gap', data: {}}

export function nodeEvent(node: string, runIndex: number, run: NodeRun): NodeEvent {
  const {executionIndex, executionStatus, startTime, executionTime, data = {}, error} = run
  const items = Object.values(data)
    .flat()
    .reduce((sum, output) => sum + (output?.length ?? 0), 0)
  return {
    type: 'node',
    data: {node, runIndex, executionIndex, executionStatus, startTime, executionTime, items, error: error?.message},
  }
}

/** In order. A run that is waiting has not finished, and is replaced when it does. */
export function nodeEventsOf({resultData: {runData}}: RunExecutionData): NodeEvent[] {
  return Object.entries(runData)
    .flatMap(([node, runs]) => runs.map((run, runIndex) => nodeEvent(node, runIndex, run)))
    .filter(({data}) => data.executionStatus !== 'waiting')
    .sort((a, b) => a.data.executionIndex - b.data.executionIndex)
}

/** A message for a chat comes with the number of its pause, which a reply must name. */
export function waitingOf(run: RunExecutionData, epoch: number): WaitingEvent['data'] {
  const message = chatPromptOf(run)
  const node = run.executionData.nodeExecutionStack[0]?.node
  return {node, waitTill: run.waitTill, ...(message && {message, pause: epoch})}
}

/** Events are for operators, so unlike a caller they are told the error itself. */
export function finaleOf(executionId: string, status: FinalStatus, run: RunExecutionData): Finale {
  const {failure} = lastAnswer({mode: 'streaming'}, {executionId, status, run})
  const error = failure && (run.resultData.error?.message ?? failure.content)
  return {type: 'end', data: {status, error}, failure: failure && {...failure, content: error}}
}
