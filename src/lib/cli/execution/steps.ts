import groupBy from 'lodash-es/groupBy.js'
import {entriesUnderWay} from '../../engine/run-state.js'
import type {Status} from '../../store/execution-row.js'
import type {NodeRun, Source} from '../../workflow/items.js'
import type {Execution} from '../api/client.js'

/** A node that ran more often than this gets one row for all its successful runs. */
const MAX_UNFOLDED = 3
/** The same, for all the turns beneath one row. */
const MAX_TURNS = 40

/** One node run, the folded runs of a loop, or a node at which the execution stands. */
export interface Step {
  readonly node: string
  readonly status: Status
  /** Empty for a node that is still running, or was cut off. */
  readonly runs: readonly NodeRun[]
  readonly start: number
  readonly end: number
  readonly busyMs: number
  /** Not set for a run that has put nothing out. */
  readonly items?: number
  /** How many roots it is beneath. */
  readonly depth: number
}

/** One run, or one that is under way. */
interface Single extends Omit<Step, 'depth'> {
  readonly key: string
  /** The key of the root's run that it is beneath, or else empty. */
  readonly root: string
  readonly order: number
}

const keyOf = ({previousNode, previousNodeRun = 0}: Source): string => `${previousNodeRun} ${previousNode}`

export function itemCount({data}: NodeRun): number | undefined {
  return (
    data &&
    Object.values(data)
      .flatMap((ports) => ports ?? [])
      .reduce((sum, items) => sum + (items?.length ?? 0), 0)
  )
}

/** In the order in which they ran, with the turns of each root right after it. */
export function stepsOf(execution: Execution, now = Date.now()): Step[] {
  const recorded = Object.entries(execution.data.resultData.runData).flatMap(([node, runs]) =>
    runs.map((run, index) => singleOf(node, run, index)),
  )
  const byRoot = groupBy([...recorded, ...unfinished(execution, recorded, now)], 'root')
  const beneath = (roots: readonly string[], depth: number): Step[] => {
    const singles = roots.flatMap((root) => byRoot[root] ?? []).sort((a, b) => a.order - b.order)
    const groups = depth > 0 && singles.length <= MAX_TURNS ? singles.map((single) => [single]) : folded(singles)
    return groups.flatMap((group) => {
      const [step, turns] = [
        stepFor(group, depth),
        beneath(
          group.map(({key}) => key),
          depth + 1,
        ),
      ]
      // A root's run counts from its last wake, and its turns go further back.
      return [{...step, start: Math.min(step.start, turns[0]?.start ?? step.start)}, ...turns]
    })
  }
  return beneath([''], 0)
}

function singleOf(node: string, run: NodeRun, index: number): Single {
  const {
    startTime,
    executionTime,
    executionStatus: status,
    inputOverride,
    source: [source],
  } = run
  return {
    node,
    status,
    runs: [run],
    start: startTime,
    end: startTime + executionTime,
    busyMs: executionTime,
    items: status === 'waiting' ? undefined : itemCount(run),
    key: keyOf({previousNode: node, previousNodeRun: index}),
    root: inputOverride && source ? keyOf(source) : '',
    order: run.executionIndex,
  }
}

/** A node that is still running, or was cut off, has no run on record. Nor have the roots that await it. */
function unfinished(execution: Execution, recorded: readonly Single[], now: number): Single[] {
  const {status, startedAt, stoppedAt, createdAt, data} = execution
  const entries = status === 'success' ? [] : entriesUnderWay(data).reverse()
  const singles: Single[] = []
  for (const {node} of entries) {
    const own = recorded.filter((single) => single.node === node)
    if (own.some((single) => single.status !== 'success' && single.items === undefined)) break
    const key = keyOf({previousNode: node, previousNodeRun: own.length})
    const latest = recorded.reduce((time, {end}) => Math.max(time, end), Date.parse(startedAt ?? createdAt))
    const start = recorded.reduce((time, single) => (single.root === key ? Math.min(time, single.start) : time), latest)
    const end = !startedAt ? start : stoppedAt ? Date.parse(stoppedAt) : now
    const root = singles.at(-1)?.key ?? ''
    singles.push({node, status, runs: [], start, end, busyMs: end - start, key, root, order: Number.MAX_SAFE_INTEGER})
  }
  return singles
}

function folded(singles: readonly Single[]): Single[][] {
  const counts = new Map<string, number>()
  for (const {node, runs} of singles) counts.set(node, (counts.get(node) ?? 0) + runs.length)
  const isFolded = ({node, runs}: Single): boolean => runs.length > 0 && (counts.get(node) ?? 0) > MAX_UNFOLDED
  return Object.values(
    groupBy(singles, (single) => (isFolded(single) ? `${single.status} ${single.node}` : single.key)),
  )
}

function stepFor(group: readonly Single[], depth: number): Step {
  const [{node, start}, {status, end, items}] = [group[0], group.at(-1)] as [Single, Single]
  return {
    node,
    status,
    start,
    end,
    depth,
    runs: group.flatMap(({runs}) => runs),
    busyMs: group.reduce((sum, {busyMs}) => sum + busyMs, 0),
    items: items === undefined ? undefined : group.reduce((sum, single) => sum + (single.items ?? 0), 0),
  }
}
