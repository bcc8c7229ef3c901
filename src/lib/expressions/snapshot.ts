import type {JsonObject} from '../support/json.js'
import {sharesText, withTextsOnce} from '../support/shared-texts.js'
import type {Item} from '../workflow/items.js'
import {ExpressionError} from './errors.js'
import {matchingItem} from './lineage.js'
import {ANY, type Needs} from './needs.js'
import {connectedOutput, nodeNamed} from './neighbours.js'
import {type Path, pick, WHOLE} from './paths.js'
import type {Scope} from './scope.js'

export interface Failure {
  readonly message: string
  readonly description?: string
}

export interface NodeSnapshot {
  readonly runCount: number
  /** The output that leads to the current node. */
  readonly branch: number
  /** Items by run and output, with the fields that are read. If only the ends of an output are, it holds only those. */
  runs?: Record<number, (readonly Item[] | null)[]>
  /** For each input item from `Snapshot.offset` on, the place in `matched` of its ancestor or of why it has none. */
  matches?: number[]
  matched?: (Item | {failure: Failure} | null)[]
  /** In a manual run, the pinned items of a node that has not run. */
  pinned?: readonly Item[]
  params?: JsonObject
  context?: JsonObject
}

/** The part of a scope that some workflow JavaScript reads, as JSON for a sandbox. */
export interface Snapshot {
  readonly timezone: string
  /** The items for which the code runs. */
  readonly from: number
  readonly count: number
  /** The input items from `offset` on. */
  readonly input: readonly Item[]
  readonly offset: number
  /** The ends of the input, when the items between them are not read. */
  readonly ends?: readonly (Item | undefined)[]
  readonly previousNode?: string
  /** Lacks the nodes that the workflow lacks. */
  readonly nodes: Record<string, NodeSnapshot>
  /** The roots that are plain values. */
  readonly facts: JsonObject
  readonly customData?: Record<string, string>
  /** What the references in the rest stand for, if it is `abridged`. */
  readonly texts?: readonly string[]
}

export interface Window {
  readonly from: number
  readonly count: number
  readonly extras?: JsonObject
  /** Whether the code reads the whole input by means that `Needs` does not show. */
  readonly wholeInput?: boolean
}

const parametersOf = (scope: Scope, node = scope.node): JsonObject => scope.parametersOf?.(node) ?? node.parameters

/** The roots that are the same for every item. */
export const FACTS: ReadonlyMap<string, (scope: Scope) => JsonObject[string]> = new Map(
  Object.entries({
    $env: ({execution}) => execution.env,
    $execution: ({execution: {id, mode, resumeUrl, resumeFormUrl}}) => ({
      id,
      mode: mode === 'manual' ? 'test' : 'production',
      resumeUrl,
      resumeFormUrl,
    }),
    $executionId: ({execution}) => execution.id,
    $mode: ({execution}) => execution.mode,
    $nodeId: ({node}) => node.id,
    $nodeVersion: ({node}) => node.typeVersion,
    $parameter: (scope) => parametersOf(scope),
    $prevNode: ({source: [source]}) => ({
      name: source?.previousNode,
      outputIndex: source ? (source.previousNodeOutput ?? 0) : undefined,
      runIndex: source ? (source.previousNodeRun ?? 0) : undefined,
    }),
    $rawParameter: (scope) => parametersOf(scope),
    $resumeWebhookUrl: ({execution}) => execution.resumeUrl,
    $runIndex: ({runIndex}) => runIndex,
    $self: () => ({}),
    $thisRunIndex: ({runIndex}) => runIndex,
    $tool: ({toolCall}) => ({name: toolCall?.arguments.tool, parameters: toolCall?.arguments.toolParameters}),
    $vars: ({execution}) => execution.vars,
    $webhookId: ({node}) => node.webhookId,
    $workflow: ({execution, workflow}) => ({
      active: execution.workflowIsActive,
      id: execution.workflowId,
      name: workflow.name,
    }),
  } satisfies Record<string, (scope: Scope) => JsonObject[string]>),
)

/** Roots other than `$json` and `$input` that read the current item. */
const ITEM_ROOTS = ['$binary', '$data', '$thisItem']

const hasAny = (set: ReadonlySet<string>, ...names: string[]): boolean =>
  set.has(ANY) || names.some((name) => set.has(name))

export function takeSnapshot(scope: Scope, needs: Needs, window: Window): Snapshot {
  const {from, count} = window
  const items = scope.inputs[0] ?? []
  const matchesAny = [...needs.nodes.values()].some((members) => hasAny(members, 'itemMatching', 'pairedItem'))
  const hasAllItems = window.wholeInput || hasAny(needs.input, 'all')
  const numbered = (item: number): Item | undefined => items[item] && {...items[item], pairedItem: {item}}
  const [offset, end] = hasAllItems || matchesAny ? [0, items.length] : [from, from + count]
  const facts: JsonObject = {}
  for (const name of needs.roots.has(ANY) ? FACTS.keys() : needs.roots) {
    const fact = FACTS.get(name)
    if (fact) facts[name] = fact(scope)
  }
  if (scope.toolCall) facts.$fromAI = scope.toolCall.arguments
  return {
    timezone: scope.execution.timezone,
    from,
    count,
    input: hasAllItems ? items : slim(items.slice(offset, end), needs),
    offset,
    ends: !hasAllItems && hasAny(needs.input, 'first', 'last') ? [0, items.length - 1].map(numbered) : undefined,
    previousNode: scope.source[0]?.previousNode,
    nodes: snapshotNodes(scope, needs, offset, end),
    facts: window.extras ? {...facts, ...window.extras} : facts,
    customData: hasAny(needs.roots, '$execution') ? scope.customData : undefined,
  }
}

/** The snapshot as it is best sent to a realm: with a long text that many items share only once. */
export function abridged(snapshot: Snapshot): Snapshot {
  const shares = ({matched, runs = {}}: NodeSnapshot): boolean =>
    sharesText(matched) || Object.values(runs).some((outputs) => outputs.some(sharesText))
  return sharesText(snapshot.input) || Object.values(snapshot.nodes).some(shares) ? withTextsOnce(snapshot) : snapshot
}

/** Leaves out the fields that are not read. */
function slim(items: readonly Item[], {roots, json, input}: Needs): readonly Item[] {
  if (input.has('item') || hasAny(roots, ...ITEM_ROOTS)) return items
  if (json.has(ANY)) return items.map((item) => ({json: item.json}))
  const fields = [...json]
  return items.map((item) => ({
    json: Object.fromEntries(fields.filter((key) => Object.hasOwn(item.json, key)).map((key) => [key, item.json[key]])),
  }))
}

function snapshotNodes(scope: Scope, needs: Needs, offset: number, end: number): Record<string, NodeSnapshot> {
  const nodes: Record<string, NodeSnapshot> = Object.create(null)
  const ofAny = needs.nodes.get(ANY)
  const previous = hasAny(needs.input, 'params', 'context') ? scope.source[0]?.previousNode : undefined
  const names = ofAny ? scope.workflow.nodes.map(({name}) => name) : [...needs.nodes.keys()]
  for (const name of previous === undefined ? names : [...names, previous]) {
    const members = new Set([...(needs.nodes.get(name) ?? []), ...(ofAny ?? [])])
    if (name === previous) members.add('params').add('context')
    const node = nodeNamed(scope, name)
    if (!node) continue
    const snapshot: NodeSnapshot = {runCount: scope.runData[name]?.length ?? 0, branch: connectedOutput(scope, name)}
    if (snapshot.runCount === 0) snapshot.pinned = pinnedItems(scope, name)
    const paths = (!ofAny && needs.paths.get(name)) || WHOLE
    snapshot.runs = snapshotRuns(scope, name, members, paths)
    if (hasAny(members, 'item', 'itemMatching', 'pairedItem'))
      Object.assign(snapshot, match(scope, name, offset, end, paths))
    if (hasAny(members, 'params', '$node.parameter')) snapshot.params = parametersOf(scope, node)
    if (hasAny(members, 'context', '$node.context')) snapshot.context = visibleContext(scope, name)
    nodes[name] = snapshot
  }
  return nodes
}

function pinnedItems({execution, workflow: {pinData = {}}}: Scope, name: string): Item[] | undefined {
  return execution.mode === 'manual' && Object.hasOwn(pinData, name) ? pinData[name] : undefined
}

function snapshotRuns(
  scope: Scope,
  name: string,
  members: ReadonlySet<string>,
  paths: readonly Path[],
): NodeSnapshot['runs'] {
  const runs = scope.runData[name] ?? []
  const picked = (items: Item[] | null): Item[] | null => items?.map((item) => pick(item, paths)) ?? null
  if (hasAny(members, 'runs')) return {...runs.map((run) => run.data?.main?.map(picked) ?? [])}
  const outputs = runs.at(-1)?.data?.main ?? []
  if (hasAny(members, 'all', '$node.json', '$node.data', '$node.binary'))
    return {[runs.length - 1]: outputs.map(picked)}
  if (!hasAny(members, 'first', 'last')) return undefined
  const ends = (items: Item[] | null): Item[] | null =>
    items && items.length > 2 ? [items[0] as Item, items.at(-1) as Item] : items
  return {[runs.length - 1]: outputs.map(ends).map(picked)}
}

/** A node's context without its lists, which are the items that a loop has yet to hand out. */
function visibleContext(scope: Scope, name: string): JsonObject {
  const context = scope.contextData[`node:${name}`] ?? {}
  return Object.fromEntries(Object.entries(context).filter(([, value]) => !Array.isArray(value)))
}

function match(
  scope: Scope,
  name: string,
  offset: number,
  end: number,
  paths: readonly Path[],
): Pick<NodeSnapshot, 'matches' | 'matched'> {
  const places = new Map<Item | string | null, number>()
  const matches: number[] = []
  const matched: NodeSnapshot['matched'] = []
  for (let index = offset; index < end; index++) {
    const found = matchingItem(scope, name, index)
    const failed = found instanceof ExpressionError
    const key = failed ? found.message : found
    if (!places.has(key)) {
      places.set(key, matched.length)
      matched.push(failed ? {failure: {message: found.message, description: found.description}} : pick(found, paths))
    }
    matches.push(places.get(key) as number)
  }
  return {matches, matched}
}
