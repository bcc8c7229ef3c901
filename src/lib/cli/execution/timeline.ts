import type {NodeRun} from '../../workflow/items.js'
import type {Execution} from '../api/client.js'
import {byStatus, columns, plain, style} from '../terminal/style.js'
import {counted, duration} from '../terminal/wording.js'
import {currentNode} from './outcome.js'

/** A node that ran more often than this gets one row for all its successful runs. */
const MAX_UNFOLDED = 3
const BAR_WIDTH = 24
const MARKS = {success: '✓', error: '✗', crashed: '✗', canceled: '■', waiting: '…', running: '▶', new: '·'} as const

/** One node run, the folded runs of a loop, or the node at which the execution stands. */
export interface Step {
  readonly node: string
  readonly status: keyof typeof MARKS
  readonly runs: number
  readonly start: number
  readonly end: number
  readonly busyMs: number
  /** Not set for a run that has put nothing out. */
  readonly items?: number
}

export function itemCount({data}: NodeRun): number | undefined {
  return (
    data &&
    Object.values(data)
      .flatMap((ports) => ports ?? [])
      .reduce((sum, items) => sum + (items?.length ?? 0), 0)
  )
}

export function stepsOf(execution: Execution, now = Date.now()): Step[] {
  const steps = Object.entries(execution.data.resultData.runData)
    .flatMap(([node, runs]) =>
      groupsOf(runs).map((group) => ({index: group[0]?.executionIndex ?? 0, ...stepFor(node, group)})),
    )
    .sort((a, b) => a.index - b.index)
  const unfinished = unfinishedStep(execution, steps, now)
  return unfinished ? [...steps, unfinished] : steps
}

function groupsOf(runs: readonly NodeRun[]): NodeRun[][] {
  if (runs.length <= MAX_UNFOLDED) return runs.map((run) => [run])
  const statuses = new Set(runs.map(({executionStatus}) => executionStatus))
  return [...statuses].map((status) => runs.filter(({executionStatus}) => executionStatus === status))
}

function stepFor(node: string, runs: readonly NodeRun[]): Step {
  const [first, last] = [runs[0], runs.at(-1)] as [NodeRun, NodeRun]
  const hasItems = last.data && last.executionStatus !== 'waiting'
  return {
    node,
    status: last.executionStatus,
    runs: runs.length,
    start: first.startTime,
    end: last.startTime + last.executionTime,
    busyMs: runs.reduce((sum, {executionTime}) => sum + executionTime, 0),
    items: hasItems ? runs.reduce((sum, run) => sum + (itemCount(run) ?? 0), 0) : undefined,
  }
}

/** A node that is still running, or was cut off, has no run on record. */
function unfinishedStep(execution: Execution, steps: readonly Step[], now: number): Step | undefined {
  const {status, startedAt, stoppedAt, createdAt} = execution
  const node = currentNode(execution)
  const isOnRecord = steps.some((step) => step.node === node && step.status !== 'success' && step.items === undefined)
  if (node === undefined || isOnRecord) return undefined
  const start = steps.reduce((latest, {end}) => Math.max(latest, end), Date.parse(startedAt ?? createdAt))
  const end = !startedAt ? start : stoppedAt ? Date.parse(stoppedAt) : now
  return {node, status, runs: 1, start, end, busyMs: end - start}
}

export function timelineOf(execution: Execution): string[] {
  const steps = stepsOf(execution)
  const origin = Math.min(...steps.map(({start}) => start))
  const span = Math.max(1, ...steps.map(({end}) => end - origin))
  const rows = steps.map(({node, status, runs, start, end, busyMs, items}) => {
    const from = Math.min(BAR_WIDTH - 1, Math.floor((BAR_WIDTH * (start - origin)) / span))
    const to = Math.max(from + 1, Math.round((BAR_WIDTH * (end - origin)) / span))
    return [
      `${byStatus(status, MARKS[status])} ${plain(node, 32)}${runs > 1 ? style.dim(` ×${runs}`) : ''}`,
      style.dim('·'.repeat(from)) + byStatus(status, '█'.repeat(to - from)) + style.dim('·'.repeat(BAR_WIDTH - to)),
      duration(busyMs),
      items === undefined ? byStatus(status, status === 'new' ? 'queued' : status) : counted(items, 'item'),
    ]
  })
  return columns(rows, [2])
}
