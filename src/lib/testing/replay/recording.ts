import {itemsAt} from '../../engine/lineage.js'
import type {PlannedNode} from '../../engine/plan.js'
import type {RunExecutionData} from '../../engine/run-object.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import type {WorkflowDefinition, WorkflowNode} from '../../workflow/definition.js'
import type {ExecutionMode, Item, NodeRun, RunData} from '../../workflow/items.js'
import {writtenData} from '../cases/items.js'
import {outputsOf} from '../trial/outcome.js'
import type {Items, Mock, MockRun} from '../types.js'

/** A stored execution, with what the instance adds to it. */
export interface Recording {
  readonly id: string
  readonly status: string
  readonly mode: ExecutionMode
  readonly createdAt: string
  readonly workflow: WorkflowDefinition & {readonly id: string}
  readonly run: RunExecutionData
  /** As they are now: an execution does not keep them. */
  readonly variables: Readonly<Record<string, string>>
  readonly timezone: string
}

export const runsIn = ({run}: Recording): NodeRun[] => Object.values(run.resultData.runData).flat()

/** The recorded node that this one is. A renamed one is known by its id. */
export function originalOf(node: WorkflowNode, {workflow}: Recording): WorkflowNode | undefined {
  const ofType = workflow.nodes.filter(({type}) => type === node.type)
  return ofType.find(({name}) => name === node.name) ?? ofType.find(({id}) => id !== undefined && id === node.id)
}

/** The node at which it began, and when and with what. */
export function beginningOf({run, createdAt}: Recording): {node: string; time: number; outputs: Item[][]} {
  const [entry] = run.executionData.nodeExecutionStack
  const [node = entry?.node ?? '', [first] = []] =
    Object.entries(run.resultData.runData).find(([, [first]]) => first?.executionIndex === 0) ?? []
  return {node, time: first?.startTime ?? Date.parse(createdAt), outputs: outputsOf(first?.data ?? entry?.data)}
}

/** Does what the node did in each run that it finished. Gives nothing if there was none. */
export function mockOf(planned: PlannedNode, name: string, {run}: Recording): Mock | undefined {
  const {runData} = run.resultData
  const finished = (runData[name] ?? []).filter(({executionStatus}) => executionStatus !== 'waiting')
  const runs = finished.map((each) => mockRunOf(each, planned, runData))
  return runs.length > 0 ? {runs} : undefined
}

function mockRunOf({data, error, source}: NodeRun, {type}: PlannedNode, runData: RunData): MockRun {
  if (error && !data?.main) {
    const {message, name, description, httpCode} = error
    return {error: {message, name, description, httpCode}}
  }
  const outputs = outputsOf(data)
  const [items = []] = outputs
  // The loop wraps such a tool's items, and will do so again.
  const response = !data?.main && !type?.tool?.answer && items[0]?.json.response
  if (Array.isArray(response)) return response.filter(isJsonObject).map(writtenData)
  if (outputs.length > 1) return {outputs: outputs.map((each) => writtenItems(each, () => false))}
  const given = source.length === 1 ? itemsAt(runData, source[0]).length : 0
  const isGuessed = ({pairedItem}: Item, at: number): boolean =>
    given === 1 || (given === items.length && Object(pairedItem).item === at)
  return writtenItems(items, isGuessed)
}

/** An item is written as its data alone where the loop would find the rest by itself. */
function writtenItems(items: readonly Item[], isPairingPlain: (item: Item, at: number) => boolean): Items {
  return items.map((item, at) =>
    isPairingPlain(item, at) && !item.binary && !item.error ? writtenData(item.json) : (item as object as JsonObject),
  )
}
