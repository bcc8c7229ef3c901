import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {History} from '../../engine/host.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import type {Item} from '../../workflow/items.js'
import {anything} from '../shared/parameters.js'

export const historyParameters = z.object({
  logic: z
    .enum(['removeItemsWithAlreadySeenKeyValues', 'removeItemsUpToStoredIncrementalKey', 'removeItemsUpToStoredDate'])
    .default('removeItemsWithAlreadySeenKeyValues'),
  dedupeValue: anything(),
  incrementalDedupeValue: anything(),
  dateDedupeValue: anything(),
  options: z
    .object({scope: z.enum(['node', 'workflow']).default('node'), historySize: z.coerce.number().default(10_000)})
    .prefault({}),
})

type Context = NodeContext<z.output<typeof historyParameters>>
type Group = [key: string, items: Item[]]

/** A value that only grows, so that the highest one so far stands for all that were seen. */
interface Measure {
  readonly parameter: 'incrementalDedupeValue' | 'dateDedupeValue'
  readonly noun: string
  /** `NaN` for a key that is no such value. */
  readonly read: (key: string) => number
}

const NUMBER: Measure = {parameter: 'incrementalDedupeValue', noun: 'number', read: (key) => Number(key || Number.NaN)}
const DATE: Measure = {parameter: 'dateDedupeValue', noun: 'date', read: Date.parse}

/** Puts new items on the first output and the others on the second. Repeats within one input are all new. */
export function removeSeenItems(context: Context): Promise<NodeResult> {
  const {logic} = context.parameters.forItem(0)
  if (logic === 'removeItemsWithAlreadySeenKeyValues') return byKey(context)
  return byHighestValue(context, logic === 'removeItemsUpToStoredDate' ? DATE : NUMBER)
}

export async function clearHistory(context: Context): Promise<NodeResult> {
  await changeHistory(context, (history) => history.clear(scopeOf(context)))
  return {outputs: [context.items]}
}

async function byKey(context: Context): Promise<NodeResult> {
  const {historySize} = context.parameters.forItem(0).options
  if (context.items.length > historySize) {
    const message = `There are ${context.items.length} items, but the history holds only ${historySize}`
    throw new NodeOperationError(message, {parameter: 'options.historySize'})
  }
  const groups = groupByKey(context, 'dedupeValue')
  const keys = groups.map(([key]) => key)
  const isNew = await changeHistory(context, (history) => history.add(scopeOf(context), keys, Math.floor(historySize)))
  return divide(groups, (_, index) => isNew[index] === true)
}

async function byHighestValue(context: Context, {parameter, noun, read}: Measure): Promise<NodeResult> {
  const groups = groupByKey(context, parameter)
  let highest = Number.NEGATIVE_INFINITY
  for (const [key, [item]] of groups) {
    if (Number.isNaN(read(key))) {
      const itemIndex = item && context.items.indexOf(item)
      throw new NodeOperationError(`The value '${key}' is not a ${noun}`, {itemIndex, parameter})
    }
    highest = Math.max(highest, read(key))
  }
  const raise = (mark: string | undefined): string => String(Math.max(highest, Number(mark ?? highest)))
  const mark = await changeHistory(context, (history) => history.advance(scopeOf(context), raise))
  if (mark === undefined) return divide(groups, () => true)
  groups.sort(([a], [b]) => read(a) - read(b))
  return divide(groups, ([key]) => read(key) > Number(mark))
}

/** In the order of an object's keys, as in n8n: whole numbers first and rising, then the rest as they came. */
function groupByKey({items, parameters}: Context, parameter: 'dedupeValue' | Measure['parameter']): Group[] {
  const groups: Record<string, Item[]> = Object.create(null)
  items.forEach((item, index) => {
    const key = String(parameters.forItem(index)[parameter] ?? '')
    groups[key] ??= []
    groups[key].push(item)
  })
  return Object.entries(groups)
}

function divide(groups: readonly Group[], isNew: (group: Group, index: number) => boolean): NodeResult {
  const where = (wanted: boolean): Item[] =>
    groups.flatMap((group, index) => (isNew(group, index) === wanted ? group[1] : []))
  return {outputs: [where(true), where(false)]}
}

function scopeOf({node, parameters}: Context): string {
  return parameters.forItem(0).options.scope === 'workflow' ? 'workflow' : `node:${node.id ?? node.name}`
}

/** Made twice, a change would find its own values, and drop every item as seen before. */
function changeHistory<T>({effects, host}: Context, change: (history: History) => Promise<T>): Promise<T> {
  return effects.perform(0, {label: 'Remembering the items', isRepeatable: false}, () => change(host.history))
}
