import {byName, type RunExecutionData, type StackEntry} from '../engine/run-object.js'
import type {EveryField} from '../support/json.js'
import type {Item, RunData, Source} from '../workflow/items.js'

type Inputs = StackEntry['data']
type ExecutionData = RunExecutionData['executionData']

/** Maps a list of items that a node has yet to take, beside the output that its source names. */
export type ListMapper = (list: Item[] | null, output: Item[] | null) => Item[] | null

/** Stands for a list of items that is the output which its source names. */
const AS_SOURCE = 'source'

export const refer: ListMapper = (list, output) => (list && list === output ? (AS_SOURCE as never) : list)
export const resolve: ListMapper = (list, output) => ((list as unknown) === AS_SOURCE ? output : list)

/** A copy of the stack and the waiting inputs, with each list mapped. */
export function mapInputs(executionData: ExecutionData, runData: RunData, map: ListMapper): EveryField<ExecutionData> {
  const {waitingExecutionSource, contextData} = executionData
  const waitingExecution: ExecutionData['waitingExecution'] = byName()
  for (const node in executionData.waitingExecution) {
    const rounds = Object.entries(executionData.waitingExecution[node] ?? {})
    waitingExecution[node] = Object.fromEntries(
      rounds.map(([round, inputs]) => [
        round,
        mapLists(inputs, waitingExecutionSource[node]?.[round]?.main, runData, map),
      ]),
    )
  }
  const nodeExecutionStack = mapEntries(executionData.nodeExecutionStack, runData, map)
  return {nodeExecutionStack, waitingExecution, waitingExecutionSource, contextData}
}

export function mapEntries(entries: readonly StackEntry[], runData: RunData, map: ListMapper): StackEntry[] {
  return entries.map(
    ({node, data, source, subNode, round}): EveryField<StackEntry> => ({
      node,
      data: mapLists(data, source?.main, runData, map),
      source,
      subNode,
      round,
    }),
  )
}

function mapLists(
  inputs: Inputs,
  sources: readonly (Source | null)[] | undefined,
  runData: RunData,
  map: ListMapper,
): Inputs {
  return {main: inputs.main.map((list, index) => map(list, outputOf(sources?.[index], runData)))}
}

function outputOf(source: Source | null | undefined, runData: RunData): Item[] | null {
  const run = source && runData[source.previousNode]?.[source.previousNodeRun ?? 0]
  return run?.data?.main?.[source?.previousNodeOutput ?? 0] ?? null
}
