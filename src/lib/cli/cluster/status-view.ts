import {setTimeout as sleep} from 'node:timers/promises'
import type {ProcessRecord, StatusRecord} from '../../http/api/instance.js'
import {BatonError} from '../../support/errors.js'
import type {ApiClient} from '../api/client.js'
import {LiveView} from '../terminal/live-view.js'
import {byStatus, plain, style, table} from '../terminal/style.js'
import {counted, megabytes, relativeTime, some, toJson} from '../terminal/wording.js'

const WATCH_EVERY_MS = 1000

export interface StatusReport extends Omit<StatusRecord, 'mode'> {
  /** Null when no server is running. */
  readonly url: string | null
  readonly mode: StatusRecord['mode'] | 'offline'
  /** Executions accepted each second since the reading before; only while watching. */
  readonly perSecond?: number
}

export async function readStatus(api: ApiClient): Promise<StatusReport> {
  const status = await api.status()
  return api.url ? {url: api.url, ...status} : {url: null, ...status, mode: 'offline', transports: {}}
}

export function statusLines(report: StatusReport): string[] {
  const {url, version, mode, database, primary, processes, executions, paused, perSecond} = report
  const where = url ? `${plain(url)}  ${mode}${primary ? ` (pid ${primary.pid})` : ' mode'}` : 'no server is running'
  const count = (status: keyof typeof executions, word: string = status): string =>
    executions[status] ? byStatus(status, counted(executions[status], word, word)) : `0 ${word}`
  const rate = perSecond === undefined ? '' : `, ${perSecond.toFixed(1)} new a second`
  return [
    `${style.bold(`baton ${plain(version)}`)}  ${where}`,
    style.dim([database, ...transportsOf(report), counted(report.publishedWorkflows, 'published workflow')].join(', ')),
    '',
    ...(processes ? processLines(processes) : [style.red('The registry of processes does not answer.'), '']),
    ...(paused ? [style.yellow('Paused: nothing starts until "baton queue:continue".')] : []),
    `${style.dim('Now    ')} ${count('new', 'queued')}, ${count('running')}, ${count('waiting')}${rate}`,
    `${style.dim('Stored ')} ${count('error', 'failed')}, ${count('crashed')}, ${count('canceled')}`,
    ...queueLines(report),
  ]
}

function queueLines({url, queued: {workflows, others}}: StatusReport): string[] {
  if (workflows.length === 0) return []
  const rows = workflows.map(({workflowId, name, count, heldBy, limit}) => {
    const holds = {
      pause: "the queue's pause",
      concurrency: `its concurrency of ${limit}`,
      rate: `its rate of ${limit}`,
      workers: 'busy workers',
    }
    const hold = url || heldBy === 'pause' ? holds[heldBy] : 'no server is running'
    return [plain(name ?? workflowId, 40), counted(count, '', '').trimEnd(), plain(hold)]
  })
  const rest = `and ${counted(others.count, 'execution')} of ${counted(others.workflows, 'other workflow')}`
  return ['', ...table(['WORKFLOW', 'QUEUED', 'HELD BY'], rows, [1]), ...(others.workflows ? [style.dim(rest)] : [])]
}

function transportsOf({transports}: StatusReport): string[] {
  const kinds = new Set(Object.values(transports))
  if (kinds.size === 1) return [`${[...kinds][0]} transports`]
  return Object.entries(transports).map(([subsystem, kind]) => `${subsystem} on ${kind}`)
}

function processLines(processes: readonly ProcessRecord[]): string[] {
  if (processes.length === 0) return []
  const hasHosts = new Set(processes.map(({host}) => host)).size > 1
  const rows = processes.map(({pid, host, role, leader, ready, rss, heapUsed, respawns, executions, lastExit}) => [
    hasHosts ? `${pid}@${plain(host)}` : `${pid}`,
    role + (leader ? style.green(' ★ leader') : '') + (ready ? '' : style.yellow(' starting')),
    megabytes(rss),
    megabytes(heapUsed),
    `${respawns}`,
    some(executions, 3) || '-',
    lastExit ? `${lastExit.pid} ${plain(lastExit.cause)}, ${relativeTime(lastExit.at)}` : '-',
  ])
  return [...table(['PID', 'ROLE', 'MEMORY', 'HEAP', 'RESPAWNS', 'RUNNING', 'LAST EXIT'], rows, [2, 3, 4]), '']
}

/** Redraws a terminal each second. Anywhere else, readings follow each other; as JSON, one a line. */
export async function watchStatus(
  read: () => Promise<StatusReport>,
  asJson: boolean,
  interrupted: AbortSignal,
): Promise<void> {
  const view = new LiveView(process.stdout)
  let last: {at: number; id: number} | undefined
  while (!interrupted.aborted) {
    try {
      const status = await read()
      const now = {at: Date.now(), id: status.latestExecutionId}
      const report = {...status, perSecond: last && Math.max(0, (1000 * (now.id - last.id)) / (now.at - last.at))}
      last = now
      if (asJson) process.stdout.write(`${toJson(report, 0)}\n`)
      else if (process.stdout.isTTY) view.draw(statusLines(report))
      else process.stdout.write(`${statusLines(report).join('\n')}\n\n`)
    } catch (error) {
      // The view outlasts an outage, which is when it is wanted most.
      if (!last || !(error instanceof BatonError) || error.refusal !== 'unavailable') throw error
      if (process.stdout.isTTY && !asJson) view.draw([style.red(plain(error.message))])
      else process.stderr.write(`${plain(error.message)}\n`)
    }
    await sleep(WATCH_EVERY_MS, undefined, {signal: interrupted}).catch(() => {})
  }
}
