import type {Files} from '../../engine/host.js'
import type {RunExecutionData} from '../../engine/run-object.js'
import type {JsonObject} from '../../support/json.js'
import type {Item, ItemsByPort, NodeRun} from '../../workflow/items.js'
import type {WorkflowResult} from '../types.js'

/** What came of running a case, before it is held against what the case expects. */
export interface TrialOutcome extends Pick<WorkflowResult, 'status' | 'response' | 'staticData' | 'tables'> {
  readonly run: RunExecutionData
  /** The node that nobody has answered, which may be a sub-workflow's. */
  readonly waitingAt?: string
  readonly files: Files
  /** By the name that the case has for the node. */
  runsOf(name: string): NodeRun[]
  parametersOf(name: string): JsonObject[]
}

/** A tool's items are recorded under its kind of connection. */
export function outputsOf(data: ItemsByPort | undefined): Item[][] {
  return (data?.main ?? data?.ai_tool ?? []).map((items) => items ?? [])
}

/** The last node's items, from the first of its outputs that has any. */
export function finalItems({resultData: {runData, lastNodeExecuted = ''}}: RunExecutionData): Item[] {
  return outputsOf(runData[lastNodeExecuted]?.at(-1)?.data).find((items) => items.length > 0) ?? []
}

/** The items of all runs together. */
export function itemsByOutput(runs: readonly NodeRun[]): Item[][] {
  const byRun = runs.map(({data}) => outputsOf(data))
  const length = byRun.reduce((most, outputs) => Math.max(most, outputs.length), 0)
  return Array.from({length}, (_, output) => byRun.flatMap((outputs) => outputs[output] ?? []))
}

export const dataOf = (items: readonly Item[]): JsonObject[] => items.map(({json}) => json)
