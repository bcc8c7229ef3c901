import type {RunExecutionData} from '../../engine/run-object.js'
import type {Item, NodeRun, PairedItem, RunData} from '../../workflow/items.js'
import type {Version} from '../workflows/versions.js'

/** What crosses back to a parent: the last node's items, each paired with the items that went into the child. */
export function childOutput({resultData}: RunExecutionData, version: Version): Item[][] {
  const {runData, lastNodeExecuted = ''} = resultData
  const [start] = version.triggersOf('subWorkflow')
  const runs = runData[lastNodeExecuted] ?? []
  const origins = new Origins(runData)
  const outputs: Item[][] = [[]]
  for (const run of start?.trigger.returnsAllRuns(start.planned.node) ? runs : runs.slice(-1)) {
    for (const [branch, items] of (run.data?.main ?? []).entries()) {
      outputs[branch] ??= []
      for (const item of items ?? []) outputs[branch].push({...item, pairedItem: pairWith(origins.of({item, run}))})
    }
  }
  return outputs
}

function pairWith(indexes: readonly number[]): Item['pairedItem'] {
  return indexes.length > 1 ? indexes.map((item) => ({item})) : {item: indexes[0] ?? 0}
}

/** An item in the output of a node run. Items are shared between runs, so it takes both to name one. */
interface Step {
  readonly item: Item
  readonly run: NodeRun
}

/** Follows `pairedItem` back to the first node. Each step is taken once, and without recursion: loops make long paths. */
class Origins {
  private readonly known = new Map<NodeRun, Map<Item, readonly number[]>>()

  constructor(private readonly runData: RunData) {}

  of(last: Step): readonly number[] {
    const path = [last]
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const pairs = pairsOf(step.item)
      const earlier = step.run.source.some(Boolean) ? this.stepsBefore(step.run, pairs) : undefined
      const depth = path.length
      for (const each of earlier ?? []) if (!this.recall(each)) path.push(each)
      if (path.length > depth) continue
      const found = earlier?.flatMap((each) => this.recall(each) ?? []) ?? pairs.map(({item}) => item)
      const ofRun = this.known.get(step.run) ?? new Map<Item, readonly number[]>()
      this.known.set(step.run, ofRun.set(step.item, found.length > 1 ? [...new Set(found)] : found))
      path.pop()
    }
    return this.recall(last) ?? []
  }

  private recall({run, item}: Step): readonly number[] | undefined {
    return this.known.get(run)?.get(item)
  }

  private stepsBefore(later: NodeRun, pairs: readonly PairedItem[]): Step[] {
    const steps: Step[] = []
    for (const pair of pairs) {
      const source = pair.sourceOverwrite ?? later.source[pair.input ?? 0]
      const run = source && this.runData[source.previousNode]?.[source.previousNodeRun ?? 0]
      const item = run?.data?.main?.[source?.previousNodeOutput ?? 0]?.[pair.item]
      // Code can write any pairing, including one that points forwards.
      if (run && item && run.executionIndex < later.executionIndex) steps.push({item, run})
    }
    return steps
  }
}

function pairsOf({pairedItem}: Item): readonly PairedItem[] {
  if (typeof pairedItem === 'number') return [{item: pairedItem}]
  return Array.isArray(pairedItem) ? pairedItem : pairedItem ? [pairedItem] : []
}
