import type {RunExecutionData} from '../../../engine/run-object.js'
import type {ReplyPlan} from '../../../engine/trigger.js'
import type {Database} from '../../../store/database.js'
import {type ExecutionRow, isFinal} from '../../../store/execution-row.js'
import type {NewExecution} from '../../../store/queries/admission.js'
import type {Loaded} from '../../../store/queries/executions.js'
import {admitRetry} from '../../../store/queries/retries.js'
import {RunEncoder} from '../../../store/run-codec.js'
import {BatonError} from '../../../support/errors.js'
import {isJsonObject, type JsonObject} from '../../../support/json.js'
import type {Item, NodeRun, RunData, Source} from '../../../workflow/items.js'
import type {Question} from '../../../workflow/question.js'
import {continueFrom} from '../../admission/continuing.js'
import {type LastAnswer, lastAnswer} from '../../callers/replies.js'
import {
  type Finale,
  finaleOf,
  type NodeEvent,
  nodeEventsOf,
  type WaitingEvent,
  waitingOf,
} from '../../observe/live-events.js'
import {holdsText, type Sought} from './matching.js'

/** Deep enough to take the result of `whole` apart down to single items. */
export const RESULT_DEPTH = 10

/** What a node sees of the waiting execution that it may resume. */
export interface Earlier {
  readonly executionId: string
  /** The node at which it waits. */
  readonly node?: string
  readonly runData: RunData
  readonly inputs: readonly (readonly Item[] | null)[]
  readonly source: readonly (Source | null)[]
  /** The parameters that the node has left in its state, if it is one that does. */
  readonly kept?: JsonObject
  /** Reads it again for other expressions than the node's own, such as a credential's. */
  seenBy?(fields: JsonObject): Promise<Earlier>
}

/** The parts of a waiting execution whose items one node's expressions read. */
export interface Sight {
  readonly node: string
  readonly keepsParameters?: boolean
  /** Without `wholeInput`, only the input's first item is read. */
  readonly reads?: {readonly nodes: readonly string[] | 'all'; readonly wholeInput: boolean}
}

/** The run of a node that is due or waits, with the row as it stood in that very state. */
export interface Asking extends Pick<ExecutionRow, 'status' | 'epoch' | 'waitTill'> {
  readonly node?: string
  readonly runIndex: number
  /** It may be saved a moment before the row is `waiting`. */
  readonly question?: Question
  /** Whether the node's result is committed already, though its run is not. */
  readonly isSettled: boolean
}

export interface Outline {
  readonly nodeEvents: NodeEvent[]
  readonly waiting: WaitingEvent['data']
  readonly finale?: Finale
}

interface RetryRequest {
  readonly execution: Omit<NewExecution, 'save' | 'wake' | 'continues'>
  /** The nodes of the version that is to go on. */
  readonly nodes: readonly string[]
  readonly edited: readonly string[]
  readonly firstAttempt: string
}

/** All that a main wants of a stored run. A task may run in another process, so it takes and gives plain JSON. */
export const TASKS = {
  whole: ({run}: Loaded): {data: RunExecutionData; customData: Record<string, string>} => ({
    data: run,
    customData: run.resultData.metadata,
  }),

  holds: ({run}: Loaded, sought: Sought): boolean => holdsText(run, sought),

  /** The node that is running or waiting, or that failed. */
  position: ({run}: Loaded): {node?: string} => ({node: run.executionData.nodeExecutionStack[0]?.node}),

  /** Whether it failed on a request that may have arrived: one that timed out, or whose connection broke. */
  wentUnanswered: ({run}: Loaded): boolean =>
    ['ECONNABORTED', 'ECONNRESET'].includes(run.resultData.error?.httpCode ?? ''),

  /** Which node waits, and what its sight takes in. Of the items that it does not read, only the lineage is kept. */
  earlier({row, run}: Loaded, sights: readonly Sight[]): Earlier {
    const entry = run.executionData.nodeExecutionStack[0]
    const {reads, keepsParameters} = sights.find(({node}) => node === entry?.node) ?? {}
    const kept = entry && keepsParameters ? keptBy(entry.node, run) : undefined
    const waiting = {executionId: row.id, node: entry?.node, kept}
    if (!reads) return {...waiting, runData: {}, inputs: [[{json: {}}]], source: []}
    const {nodes, wholeInput} = reads
    const runs = Object.entries(run.resultData.runData).map(([name, each]) => [
      name,
      nodes === 'all' || nodes.includes(name) ? each : each.map(withoutData),
    ])
    const inputs = (entry?.data.main ?? []).map(
      (items) => items?.map((item, index) => (wholeInput || index === 0 ? item : bare(item))) ?? null,
    )
    const source = entry?.source?.main ?? []
    return {...waiting, runData: Object.fromEntries(runs), inputs, source}
  },

  /** The parameters that were kept by the last of these nodes to have waited and been woken. */
  keptByWoken({run, wake}: Loaded, nodes: readonly string[]): {kept?: JsonObject} {
    const woken = nodes.flatMap((node) => {
      const last = run.resultData.runData[node]?.at(-1)
      const isWoken = last?.executionStatus === 'success' || (last?.executionStatus === 'waiting' && wake !== undefined)
      return last && isWoken ? {node, index: last.executionIndex} : []
    })
    const [latest] = woken.sort((a, b) => b.index - a.index)
    return {kept: latest && keptBy(latest.node, run)}
  },

  asking({row: {status, epoch, waitTill}, run, wake}: Loaded): Asking {
    const node = run.executionData.nodeExecutionStack[0]?.node
    const runs = (node !== undefined && run.resultData.runData[node]) || []
    const question = runs.at(-1)?.metadata?.question
    const isSettled = wake !== undefined && wake.kind !== 'runAgain'
    return {status, epoch, waitTill, node, question, isSettled, runIndex: question ? runs.length - 1 : runs.length}
  },

  outline: ({row: {id, status, epoch}, run}: Loaded): Outline => ({
    nodeEvents: nodeEventsOf(run),
    waiting: waitingOf(run, epoch),
    finale: isFinal(status) ? finaleOf(id, status, run) : undefined,
  }),

  /** What a caller is answered, if the row can tell. A response that a node gave is not in it. */
  answer({row: {id, status}, run}: Loaded, reply: ReplyPlan): Partial<LastAnswer> {
    if (status === 'new' || status === 'running') return {}
    const wentWell = status === 'success' || status === 'waiting'
    if (wentWell && reply.mode !== 'lastNode' && reply.mode !== 'tool') return {}
    return lastAnswer(reply, {executionId: id, status, run})
  },

  /** Admits the run again, from the node that did not finish, and gives the new execution's id. */
  retry(loaded: Loaded, {execution, nodes, edited, firstAttempt}: RetryRequest, database: Database): Promise<string> {
    const {run} = loaded
    const id = execution.parent?.id ?? loaded.row.id
    const refusal = (why: string): BatonError => new BatonError('conflict', 'not-retryable', `Execution ${id} ${why}.`)
    const due = run.executionData.nodeExecutionStack
    if (due.length === 0) throw refusal('has no node left to run')
    const gone = due.find(({node}) => !nodes.includes(node))
    if (gone) throw refusal(`stands at node "${gone.node}", which the workflow no longer has`)
    const {wake, continues} = continueFrom(loaded, firstAttempt, edited)
    // Whatever awaited the first attempt has had its answer.
    if (run.parentExecution) run.parentExecution.shouldResume = false
    const save = new RunEncoder(run).inline()
    return database.writeAlone(() => admitRetry(id, {...execution, save, wake, continues}))
  },
}

export type TaskName = keyof typeof TASKS
export type ArgumentOf<Name extends TaskName> = Parameters<(typeof TASKS)[Name]>[1]
export type ResultOf<Name extends TaskName> = Awaited<ReturnType<(typeof TASKS)[Name]>>

export interface Task<Name extends TaskName = TaskName> {
  readonly name: Name
  readonly id: string
  readonly argument?: ArgumentOf<Name>
}

export async function perform<Name extends TaskName>(
  {name, argument}: Task<Name>,
  loaded: Loaded,
  database: Database,
): Promise<ResultOf<Name>> {
  const task = TASKS[name] as (loaded: Loaded, argument: unknown, database: Database) => ResultOf<Name>
  return task(loaded, argument, database)
}

function keptBy(node: string, {executionData}: RunExecutionData): JsonObject | undefined {
  const kept = executionData.contextData[`node:${node}`]?.parameters
  return isJsonObject(kept) ? kept : undefined
}

function bare({pairedItem}: Item): Item {
  return {json: {}, pairedItem}
}

function withoutData(run: NodeRun): NodeRun {
  return {...run, data: run.data?.main && {main: run.data.main.map((items) => items?.map(bare) ?? null)}}
}
