import type {WorkflowStats} from '../../runtime/observe/stats.js'
import {failureCell} from '../execution/listing.js'
import {plain, style, table} from '../terminal/style.js'
import {counted, duration} from '../terminal/wording.js'

const BARS = '▁▂▃▄▅▆▇█'
const MAX_ERRORS = 5

const figure = (count: number): string => counted(count, '', '').trimEnd()
const time = (ms: number | null): string => (ms === null ? '-' : duration(ms))
const nameOf = ({name, workflowId}: WorkflowStats): string => plain(name ?? `${workflowId} (deleted)`, 30)

export function statsLines(workflows: readonly WorkflowStats[]): string[] {
  const rows = workflows.map((each) => [
    nameOf(each),
    figure(each.runs),
    failureRate(each),
    time(each.p50Ms),
    time(each.p95Ms),
    each.slowestNode ? `${plain(each.slowestNode.name, 20)}, ${time(each.slowestNode.meanMs)}` : '-',
    each.tokens ? figure(each.tokens) : '-',
    sparkline(each.trend),
  ])
  const head = ['WORKFLOW', 'RUNS', 'FAILED', 'MEDIAN', 'P95', 'SLOWEST NODE', 'TOKENS', 'TREND']
  return [...table(head, rows, [1, 2, 3, 4, 6]), ...errorLines(workflows)]
}

/** Rounding shows neither a few failures as none, nor most as all. */
function failureRate({runs, failed}: WorkflowStats): string {
  if (failed === 0) return '0%'
  const percent = (100 * failed) / runs
  return style.red(percent < 0.1 ? '<0.1%' : `${percent < 10 ? percent.toFixed(1) : Math.floor(percent)}%`)
}

/** Its height is the number of runs, and it is red where a tenth or more failed. */
function sparkline(trend: WorkflowStats['trend']): string {
  const most = Math.max(...trend.map(({runs}) => runs))
  const bars = trend.map(({runs, failed}) => {
    if (runs === 0) return style.dim('·')
    const bar = BARS.charAt(Math.ceil((BARS.length * runs) / most) - 1)
    return 10 * failed >= runs ? style.red(bar) : bar
  })
  return bars.join('')
}

function errorLines(workflows: readonly WorkflowStats[]): string[] {
  const rows = workflows
    .flatMap((workflow) => workflow.errors.map((failure) => ({workflow, failure})))
    .sort((a, b) => b.failure.count - a.failure.count)
    .slice(0, MAX_ERRORS)
    .map(({workflow, failure}) => [figure(failure.count), nameOf(workflow), failureCell({failure})])
  return rows.length === 0 ? [] : ['', ...table(['TIMES', 'WORKFLOW', 'COMMONEST ERRORS'], rows, [0])]
}
