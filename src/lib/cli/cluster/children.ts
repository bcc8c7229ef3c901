import type {ExecutionRecord} from '../../http/api/execution-record.js'
import type {ProcessRecord} from '../../http/api/instance.js'
import {BatonError} from '../../support/errors.js'
import {type ApiClient, path} from '../api/client.js'
import {patiently, poll} from '../api/waiting.js'
import {canAsk, pick} from '../terminal/prompts.js'
import {byStatus} from '../terminal/style.js'
import {counted, duration, megabytes, some} from '../terminal/wording.js'

/** Beyond a drain's default grace period, and the longest back-off of a respawn. */
const REPLACEMENT_MS = 70_000
const SETTLING_MS = 5000

export const SIGNALS = ['SIGKILL', 'SIGTERM', 'SIGABRT', 'SIGSTOP', 'SIGCONT'] as const
type Signal = (typeof SIGNALS)[number]

export interface ChildChoice {
  readonly pid?: number
  readonly role?: string
  readonly leader?: boolean
  readonly execution?: string
  readonly yes?: boolean
}

export interface KillReport {
  readonly pid: number
  readonly role: string
  readonly leader: boolean
  readonly signal: Signal
  /** What it was running, and what became of each. */
  readonly executions: readonly {id: string; status: ExecutionRecord['status'] | 'unsaved'; recovered: boolean}[]
  readonly replacement: {pid: number; respawns: number; afterMs: number} | null
}

/** The child that meets every condition. Of several, the user picks one; without questions, it is the least busy. */
export async function chooseChild(api: ApiClient, choice: ChildChoice): Promise<ProcessRecord> {
  const {pid, role, leader, execution} = choice
  const wanted = [
    pid !== undefined && `has the pid ${pid}`,
    role && `is a ${role}`,
    leader && 'is the leader',
    execution && `is running execution ${execution}`,
  ]
    .filter(Boolean)
    .join(' and ')
  const refusal = (why: string): BatonError =>
    new BatonError('notFound', 'no-child', `No child of a hypervisor ${wanted || 'is running'}${why}.`)
  if (!api.url) throw refusal(': no server is running')
  const {primary, processes} = await api.status()
  if (!primary) throw refusal(`: the instance at ${api.url} is not run by one`)
  const matches = (processes ?? []).filter(
    (child) =>
      (pid === undefined || child.pid === pid) &&
      (!role || child.role === role) &&
      (!leader || child.leader) &&
      (!execution || child.executions.includes(execution)),
  )
  const [idlest] = matches.toSorted((a, b) => a.executions.length - b.executions.length || +a.leader - +b.leader)
  if (!idlest) throw refusal('')
  if (matches.length === 1 || (wanted && choice.yes) || !canAsk()) return idlest
  return pick(
    'Which child?',
    matches.map((value) => ({value, name: `${nameOf(value)}, ${megabytes(value.rss)}, ${workOf(value)}`})),
  )
}

function nameOf({role, pid, leader}: Pick<KillReport, 'role' | 'pid' | 'leader'>): string {
  return `${role} ${pid}${leader ? ' (the leader)' : ''}`
}

function workOf({executions}: ProcessRecord): string {
  return executions.length
    ? `running ${counted(executions.length, 'execution')} (${some(executions)})`
    : 'running nothing'
}

export function killQuestion(child: ProcessRecord, signal: Signal): string {
  const isAbrupt = signal === 'SIGKILL' || signal === 'SIGABRT'
  const loss =
    child.role === 'worker'
      ? child.executions.length > 0 && 'That work will be lost, unless its recovery setting lets it go on.'
      : 'The callers that it holds will be cut off.'
  return `Send ${signal} to ${nameOf(child)}? It is ${workOf(child)}.${isAbrupt && loss ? ` ${loss}` : ''}`
}

/** Signals a child and, if that ends it, waits for its replacement and for its executions to be settled. */
export async function killChild(api: ApiClient, child: ProcessRecord, signal: Signal): Promise<KillReport> {
  const earlierLosses = new Map(
    await Promise.all(
      child.executions.map(async (id) => [id, (await unlessGone(api.losses(id)))?.losses.length] as const),
    ),
  )
  const startedAt = Date.now()
  const {
    pid,
    role,
    leader,
    executions: held,
  } = await api.post<ProcessRecord>(path`/cluster/children/${child.pid}/kill`, {signal}).catch((error) => {
    // The main that took the request may have been the one to go.
    if (child.role === 'main' && error.code === 'unreachable') return child
    throw error
  })
  const ends = signal !== 'SIGSTOP' && signal !== 'SIGCONT'
  const findSuccessor = async (): Promise<ProcessRecord | undefined> =>
    (await api.status()).processes?.find(({lastExit, ready}) => ready && lastExit?.pid === pid)
  const successor = ends ? await poll(findSuccessor, REPLACEMENT_MS) : undefined
  if (ends && !successor) {
    throw new BatonError(
      'failed',
      'not-replaced',
      `${nameOf(child)} was sent ${signal}, but has not been replaced after ${duration(REPLACEMENT_MS)}.`,
    )
  }
  const replacement = successor
    ? {pid: successor.pid, respawns: successor.respawns, afterMs: Date.now() - startedAt}
    : null
  const fates = (): Promise<KillReport['executions']> =>
    Promise.all(held.map((id) => fateOf(api, id, earlierLosses.get(id))))
  // One that was recovered may be running again already.
  if (ends)
    await poll(
      async () => (await fates()).every(({status, recovered}) => recovered || status !== 'running'),
      SETTLING_MS,
    )
  return {pid, role, leader, signal, executions: await patiently(fates), replacement}
}

type Fate = KillReport['executions'][number]

async function fateOf(api: ApiClient, id: string, earlierLosses = 0): Promise<Fate> {
  const status = (await unlessGone(api.record(id)))?.status ?? 'unsaved'
  const losses = (await unlessGone(api.losses(id)))?.losses.length ?? 0
  return {id, status, recovered: status !== 'crashed' && losses > earlierLosses}
}

/** A crashed execution is always kept, so one that is gone ended by itself and was not saved. */
async function unlessGone<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading
  } catch (error) {
    if (error instanceof BatonError && error.code === 'no-execution') return undefined
    throw error
  }
}

function verbFor({status, recovered}: Fate): string {
  if (recovered) return 'Recovered'
  return status === 'crashed' ? 'Lost' : 'Kept'
}

export function killLines(report: KillReport): string[] {
  const {signal, executions, replacement, role} = report
  const kindOf = (fate: Fate): string => `${verbFor(fate)} ${fate.status}`
  const fates = [...new Map(executions.map((fate) => [kindOf(fate), fate]))].map(([kind, fate]) => {
    const ids = executions.filter((each) => kindOf(each) === kind).map(({id}) => id)
    const state = fate.status === 'unsaved' ? 'ended, and not saved' : byStatus(fate.status)
    return `${verbFor(fate)} execution${ids.length > 1 ? 's' : ''} ${some(ids, 10)} (${state}).`
  })
  const lost = executions.find(({status}) => status === 'crashed') ?? executions.find(({recovered}) => recovered)
  return [
    `Sent ${signal} to ${nameOf(report)}.`,
    ...(fates.length ? fates : ['It was running no execution.']),
    ...(replacement ? [`Replaced by ${role} ${replacement.pid} after ${duration(replacement.afterMs)}.`] : []),
    ...(lost ? [`Next: baton inspect-execution ${lost.id}`] : []),
  ]
}
