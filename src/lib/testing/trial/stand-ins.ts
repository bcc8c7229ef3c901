import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext, NodeResult, NodeType} from '../../engine/node-type.js'
import {routeErrors} from '../../engine/outputs.js'
import {resolveParameters} from '../../engine/parameters.js'
import {PlannedNode, type WorkflowPlan} from '../../engine/plan.js'
import type {JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import type {MockError, MockRun} from '../types.js'

/** What a case does with a node: it mocks it, puts its question without sending it, or notes its parameters. */
export type Part = 'mocked' | 'asking' | 'watched'

/** What such a node needs of its host, beyond what any node gets. */
export interface StandInHost {
  noteParameters(parameters: JsonObject[]): void
  /** The same for all tries of one run. */
  mockOfRun(): MockRun
  readItems(written: readonly JsonObject[]): Promise<Item[]>
}

type Context = NodeContext<unknown>

const hostOf = ({host}: Context): StandInHost => host as object as StandInHost

/** Each keeps its compiled expressions from one case to the next. */
const known = new WeakMap<PlannedNode, Partial<Record<Part, PlannedNode>>>()

/** The plan with these nodes replaced. The loop runs it as it does any other. */
export function withStandIns(plan: WorkflowPlan, parts: ReadonlyMap<string, Part>): WorkflowPlan {
  const nodes = new Map(plan.nodes)
  for (const [name, part] of parts) {
    const planned = plan.nodes.get(name) as PlannedNode
    const standIns = known.get(planned) ?? {}
    known.set(planned, standIns)
    standIns[part] ??= part === 'watched' ? watched(planned, plan) : replaced(planned, plan, part)
    nodes.set(name, standIns[part])
  }
  const runs = (name: string): boolean => (parts.get(name) ?? 'watched') === 'watched'
  return {...plan, nodes, issuesFrom: (start) => plan.issuesFrom(start).filter(({node}) => runs(node.name))}
}

const countOf = ({items}: Context, type: NodeType): number => (type.readsParametersOnce ? 1 : Math.max(items.length, 1))

/** The type with its parameters as the author wrote them, which is how a test names them. */
function asWritten(planned: PlannedNode): NodeType {
  return {...(planned.type as NodeType), translate: () => planned.writtenParameters, schema: undefined}
}

function watched(planned: PlannedNode, {graph}: WorkflowPlan): PlannedNode {
  const type = planned.type as NodeType
  const written = new PlannedNode(planned.node, asWritten(planned), planned.edges, graph)
  const run = async (context: Context): Promise<NodeResult> => {
    const count = countOf(context, type)
    const parameters = await resolveParameters(written, context.scope, context.host, count)
    // Whether an expression's error matters is for the node to say.
    hostOf(context).noteParameters(Array.from({length: count}, (_, index) => readable(parameters.forItem(index))))
    return type.run(context)
  }
  return new PlannedNode(planned.node, {...type, run}, planned.edges, graph)
}

function replaced(planned: PlannedNode, {graph}: WorkflowPlan, part: Part): PlannedNode {
  const {node, edges} = planned
  // A mock may itself fill the error output, so failures are routed here and not by the loop.
  const routes = part === 'mocked' && node.onError === 'continueErrorOutput'
  const type = asWritten(planned)
  const run = async (context: Context): Promise<NodeResult> => {
    const host = hostOf(context)
    try {
      // A trigger's parameters have done their work by the time that it runs.
      if (!type.trigger) host.noteParameters(await readAll(planned, context))
      if (part === 'asking') return (await import('../../nodes/questions/asking.js')).prepareAsking(context).waiting
      const mock = host.mockOfRun()
      if ('error' in mock) throw failureOf(typeof mock.error === 'string' ? {message: mock.error} : mock.error)
      return {
        outputs: await Promise.all(('outputs' in mock ? mock.outputs : [mock]).map((each) => host.readItems(each))),
      }
    } catch (error) {
      if (!context.continueOnFail) throw error
      const outputs = [errorItems(context, error as NodeOperationError)]
      return {outputs: routes ? routeErrors(outputs, planned.ports.outputs, context.inputs) : outputs}
    }
  }
  return new PlannedNode(routes ? {...node, onError: 'continueRegularOutput'} : node, {...type, run}, edges, graph)
}

/** Reads every parameter, which raises the error of any expression. A node that goes on fails only if every item does. */
async function readAll(planned: PlannedNode, context: Context): Promise<JsonObject[]> {
  const count = countOf(context, planned.type as NodeType)
  const all: JsonObject[] = []
  let rehearsal: Rehearsal | undefined
  for (let index = 0; index < count; index++) {
    const parameters = context.parameters.forItem(index)
    try {
      all.push(asJson(parameters))
    } catch (error) {
      rehearsal ??= await rehearsalOf(planned, context, count)
      if (rehearsal(index)) all.push(readable(parameters))
      else if (!context.continueOnFail || (all.length === 0 && index === count - 1)) throw error
    }
  }
  return all
}

/** Says whether the real node is known to get by for an item, so that what is broken lies in a hidden parameter. */
type Rehearsal = (itemIndex: number) => boolean

async function rehearsalOf(planned: PlannedNode, {scope, host, items}: Context, count: number): Promise<Rehearsal> {
  const {rehearse} = planned.type as NodeType
  if (!rehearse) return () => false
  const parameters = await resolveParameters(planned, scope, host, count)
  return (index) => {
    try {
      // Some parts are only handed on, and their errors are raised when they are read.
      asJson(rehearse(parameters.forItem(index), items[index] ?? {json: {}}, planned.node))
      return true
    } catch {
      return false
    }
  }
}

/** The parameters without those whose expressions fail. */
function readable(parameters: unknown): JsonObject {
  const entries = Object.keys(parameters as JsonObject).flatMap((key) => {
    try {
      return Object.entries(asJson({[key]: (parameters as JsonObject)[key]}))
    } catch {
      return []
    }
  })
  return Object.fromEntries(entries)
}

const asJson = (value: unknown): JsonObject => JSON.parse(JSON.stringify(value))

function failureOf({message, name, description, httpCode}: MockError): Error {
  const error = new NodeOperationError(message, {description, httpCode: httpCode?.toString()})
  return name ? Object.assign(error, {name}) : error
}

/** As the node would report the failure for each of its items. */
function errorItems({node, items}: Context, {message, name, description, httpCode}: NodeOperationError): Item[] {
  const isRequest = node.type.startsWith('n8n-nodes-base.httpRequest')
  const error = isRequest ? {message, name, description, httpCode, status: Number(httpCode) || undefined} : message
  return items.map(({pairedItem}) => ({json: {error}, pairedItem}))
}
