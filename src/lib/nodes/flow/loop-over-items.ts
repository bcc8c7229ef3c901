import {z} from 'zod'
import {itemsAt, repaired} from '../../engine/lineage.js'
import type {NodeContext} from '../../engine/node-type.js'
import type {Item, Source} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {flag} from '../shared/parameters.js'

/** Where a loop stands. It holds no items: those are found again through the sources of the node's own runs. */
type Progress = {
  /** The node's run that received the items. */
  firstRun: number
  itemCount: number
  nextItem: number
  // Expressions read the rest, as `$('Loop').context`.
  currentRunIndex: number
  maxRunIndex: number
  noItemsLeft: boolean
  done?: boolean
}

export const loopOverItems = defineNode({
  type: 'n8n-nodes-base.splitInBatches',
  versions: [1, 2, 3],
  readsParametersOnce: true,
  ports: ({typeVersion}) => ({outputs: typeVersion === 1 ? 1 : 2}),
  parameters: (version) =>
    z.object({
      batchSize: z.coerce.number().default(version >= 3 ? 1 : 10),
      options: z.object({reset: flag(false)}).prefault({}),
    }),
  run(context) {
    const {batchSize, options} = context.parameters.forItem(0)
    const progress = context.state() as Progress
    const size = Math.max(0, Math.trunc(batchSize))
    const isStart = progress.firstRun === undefined || options.reset
    const batch = isStart ? start(context, progress, size) : goOn(context, progress, size)
    progress.nextItem += batch.length
    progress.noItemsLeft = progress.nextItem >= progress.itemCount
    if (isStart) progress.maxRunIndex = Math.ceil(progress.itemCount / batchSize)

    const version = context.node.typeVersion
    if (version === 1) return batch.length > 0 ? {outputs: [batch]} : {outputs: [], leavesNoRun: true}
    progress.done = batch.length === 0
    const results = progress.done ? returnedItems(context, progress) : []
    return {outputs: version === 2 ? [batch, results] : [results, batch]}
  },
})

function start({items, runIndex}: NodeContext<unknown>, progress: Progress, size: number): Item[] {
  Object.assign(progress, {firstRun: runIndex, itemCount: items.length, nextItem: 0, currentRunIndex: 0})
  return items.slice(0, size)
}

function goOn(context: NodeContext<unknown>, progress: Progress, size: number): Item[] {
  progress.currentRunIndex++
  const {nextItem, itemCount, firstRun} = progress
  const sourceOverwrite = sourceOfRun(context, firstRun)
  return itemsAt(context.scope.runData, sourceOverwrite)
    .slice(nextItem, Math.min(nextItem + size, itemCount))
    .map((item, offset) => repaired(item, {item: nextItem + offset, sourceOverwrite}))
}

/** All that the loop's body has sent back since the loop began. */
function returnedItems(context: NodeContext<unknown>, {firstRun}: Progress): Item[] {
  const returned: Item[] = []
  for (let run = firstRun + 1; run <= context.runIndex; run++) {
    const sourceOverwrite = sourceOfRun(context, run)
    for (const [index, item] of itemsAt(context.scope.runData, sourceOverwrite).entries()) {
      returned.push(repaired(item, {item: index, sourceOverwrite}))
      if (context.node.executeOnce) break
    }
  }
  return returned
}

function sourceOfRun({node, scope}: NodeContext<unknown>, run: number): Source | undefined {
  const sources = run === scope.runIndex ? scope.source : scope.runData[node.name]?.[run]?.source
  return sources?.[0] ?? undefined
}
