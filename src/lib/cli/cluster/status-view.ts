import type {ProcessRecord, StatusRecord} from '../../http/api/instance.js'
import type {ApiClient} from '../api/client.js'
import {byStatus, plain, style, table} from '../terminal/style.js'
import {type Reading, watch} from '../terminal/watching.js'
import {counted, megabytes, relativeTime, some} from '../terminal/wording.js'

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
    `${style.dim('To do  ')} ${unresolvedOf(report)}`,
    ...queueLines(report),
  ]
}

function unresolvedOf({unresolved}: StatusReport): string {
  const failures = counted(unresolved, 'unresolved failure')
  return unresolved ? `${style.red(failures)} ${style.dim('(baton list:executions --unresolved)')}` : failures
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

/** Each reading after the first also has the rate since the one before. */
export function watchStatus(
  read: () => Promise<StatusReport>,
  asJson: boolean,
  interrupted: AbortSignal,
): Promise<void> {
  let last: {at: number; id: number} | undefined
  const next = async (): Promise<Reading> => {
    const status = await read()
    const now = {at: Date.now(), id: status.latestExecutionId}
    const report = {...status, perSecond: last && Math.max(0, (1000 * (now.id - last.id)) / (now.at - last.at))}
    last = now
    return {json: report, lines: statusLines(report)}
  }
  return watch(next, asJson, interrupted)
}
