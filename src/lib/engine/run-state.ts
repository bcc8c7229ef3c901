import type {Item} from '../workflow/items.js'
import type {RunExecutionData, StackEntry} from './run-object.js'

export function nextExecutionIndex({resultData: {runData}}: RunExecutionData): number {
  let next = 0
  for (const name in runData) next = Math.max(next, (runData[name]?.at(-1)?.executionIndex ?? -1) + 1)
  return next
}

/** Forgets the run with which the node at the top of the stack paused or failed, so that it will appear only once. */
export function dropUnfinishedRun(run: RunExecutionData): void {
  run.waitTill = undefined
  const {runData} = run.resultData
  const name = run.executionData.nodeExecutionStack[0]?.node
  if (name === undefined) return
  const runs = runData[name]
  const last = runs?.at(-1)
  // A failed run that has data is one that the workflow went on from.
  if (!runs || !last || (last.data && last.executionStatus !== 'waiting')) return
  runs.pop()
  if (runs.length === 0) delete runData[name]
}

/** Makes a failed or crashed run ready for the loop, which goes on with the node that did not finish. */
export function prepareRetry(run: RunExecutionData): void {
  run.resultData.error = undefined
  dropUnfinishedRun(run)
}

/** What a caller gets from a workflow: the last node's items, from the first of its outputs that has any. */
export function lastOutput({resultData: {runData, lastNodeExecuted}}: RunExecutionData): Item[] {
  const outputs = lastNodeExecuted === undefined ? undefined : runData[lastNodeExecuted]?.at(-1)?.data?.main
  return outputs?.find((items) => items?.length) ?? []
}

/** The node at the top of the stack, and the roots that await it. */
export function entriesUnderWay({executionData: {nodeExecutionStack: stack}}: RunExecutionData): StackEntry[] {
  return stack.slice(0, stack.findIndex(({subNode}) => !subNode?.isAwaited) + 1)
}

export function pinnedItems({resultData: {pinData}}: RunExecutionData, node: string): Item[] | undefined {
  return pinData && Object.hasOwn(pinData, node) ? pinData[node] : undefined
}
