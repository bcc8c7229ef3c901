import type {Item, NodeRun, PairedItem, RunData, Source} from '../workflow/items.js'
import {ExpressionError, notExecuted} from './errors.js'
import {isUpstream} from './neighbours.js'
import type {Scope} from './scope.js'

/** An item of a node's output. */
interface Step {
  source: Source | null | undefined
  index: number
}

/** Null when the item came by another way. */
type Match = Item | ExpressionError | null

/** What an item with many parents leads to, by node. Without it, splitting an aggregate again would be quadratic. */
const matchesOfMany = new WeakMap<readonly PairedItem[], Map<string, Match>>()

/** Where a long walk from one of a run's items ended. Without it, each round of a cycle would walk through all before. */
const shortcuts = new WeakMap<NodeRun, Map<string, Step>>()
const LONG_WALK = 32

/** The item of the node `name` from which the input item at `itemIndex` descends: `$('name').item`. */
export function matchingItem(scope: Scope, name: string, itemIndex: number): Match {
  if (!scope.runData[name]?.length) return notExecuted(name)
  if (!scope.inputs[0]?.[itemIndex]) return new ExpressionError(`The input has no item ${itemIndex}`)
  const match = follow(scope.runData, name, scope.source[0], scope.toolCall?.itemIndex ?? itemIndex)
  if (match || isUpstream(scope, name)) return match
  return new ExpressionError(`No path back to the node '${name}'`, 'The current item does not descend from that node.')
}

function follow(runData: RunData, name: string, start: Step['source'], startIndex: number): Match {
  let source = start
  let index = startIndex
  let furthest: Step | undefined
  // A lineage is no longer than the execution, unless workflow code has forged a circle.
  for (let steps = 0; source && steps < 1e6; steps++) {
    const from = source.previousNode
    const run = runData[from]?.[source.previousNodeRun ?? 0]
    const item = run?.data?.main?.[source.previousNodeOutput ?? 0]?.[index]
    if (!run || !item) return invalidLink(name, from)
    if (steps === LONG_WALK) furthest = keepShortcut(runData, name, start as Source, startIndex)
    if (furthest) Object.assign(furthest, {source, index})
    if (from === name) return item
    const shortcut: Step | undefined = shortcuts.get(run)?.get(shortcutKey(name, source, index))
    if (shortcut) {
      source = shortcut.source
      index = shortcut.index
      continue
    }
    let paired = item.pairedItem
    if (Array.isArray(paired) && paired.length > 1) return followMany(runData, name, paired, run.source)
    if (Array.isArray(paired)) paired = paired[0]
    if (paired == null) return missingLink(name, from)
    source = typeof paired === 'number' ? run.source[0] : (paired.sourceOverwrite ?? run.source[paired.input ?? 0])
    index = typeof paired === 'number' ? paired : paired.item
  }
  return null
}

function shortcutKey(name: string, {previousNodeOutput = 0}: Source, index: number): string {
  return `${previousNodeOutput} ${index} ${name}`
}

function keepShortcut(runData: RunData, name: string, source: Source, index: number): Step {
  const run = runData[source.previousNode]?.[source.previousNodeRun ?? 0] as NodeRun
  const step = {source, index}
  shortcuts.set(run, (shortcuts.get(run) ?? new Map<string, Step>()).set(shortcutKey(name, source, index), step))
  return step
}

/** Of several parents, those that lead to the node must all lead to one item. */
function followMany(runData: RunData, name: string, parents: PairedItem[], sources: readonly (Source | null)[]): Match {
  const known = matchesOfMany.get(parents) ?? new Map<string, Match>()
  matchesOfMany.set(parents, known)
  const key = `${name}\n${JSON.stringify(sources)}`
  let match = known.get(key)
  if (match !== undefined) return match
  known.set(key, invalidLink(name, name))
  for (const parent of parents as (PairedItem | number)[]) {
    const {item, input = 0, sourceOverwrite}: PairedItem = typeof parent === 'number' ? {item: parent} : parent
    const found = follow(runData, name, sourceOverwrite ?? sources[input], item)
    if (!found || found instanceof ExpressionError) match ??= found
    else if (!match || match instanceof ExpressionError) match = found
    else if (match !== found) {
      match = new ExpressionError(
        'Multiple matches found',
        `The current item descends from several items of '${name}'. Use .first(), .last() or .all()[index].`,
      )
      break
    }
  }
  known.set(key, match as Match)
  return match as Match
}

function missingLink(name: string, from: string): ExpressionError {
  return new ExpressionError(
    `Paired item data for item from node '${from}' is unavailable. Ensure '${from}' is providing the required output.`,
    `$('${name}').item needs each item of '${from}' to name its input item in "pairedItem".`,
  )
}

function invalidLink(name: string, from: string): ExpressionError {
  return new ExpressionError(
    `Can't get data for expression`,
    `The way back to '${name}' names an item that '${from}' lacks.`,
  )
}
