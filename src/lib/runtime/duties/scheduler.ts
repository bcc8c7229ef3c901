import {createRunExecutionData} from '../../engine/run-object.js'
import type {Schedule} from '../../engine/trigger.js'
import {messageOf} from '../../support/errors.js'
import type {Snapshot} from '../deployment/deployment.js'
import type {Version} from '../deployment/versions.js'
import {IdleNode} from '../idle-node.js'
import type {Runner} from '../runner.js'
import type {Services} from '../services.js'

/** The latest tick that was missed within this time is still run; older ones are skipped. */
const CATCH_UP_MS = 60_000
/** A schedule that could not be compiled, perhaps for a passing reason, is tried again well within the catch-up time. */
const RETRY_MS = 10_000
const KEY_MS = 3_600_000

interface Entry {
  readonly version: Version
  readonly node: string
  readonly schedule: Schedule
  next: number | undefined
}

/** Compiles the schedules of a version, which throws if one is malformed. */
export async function schedulesOf(version: Version, services: Services): Promise<{node: string; schedule: Schedule}[]> {
  return Promise.all(
    version.triggersOf('schedule').map(async ({planned, trigger}) => {
      const idle = new IdleNode(planned, version, services)
      try {
        return {
          node: planned.node.name,
          schedule: trigger.schedule(planned.node, await idle.parameters(), idle.timezone),
        }
      } catch (cause) {
        throw new Error(`the schedule of node "${planned.node.name}" is wrong: ${messageOf(cause)}`, {cause})
      }
    }),
  )
}

/** Starts scheduled workflows. A tick's key admits one run, however many leaders there briefly are. */
export class Scheduler {
  /** By version and time of publishing. */
  private entries = new Map<string, Entry[]>()
  private reconciledWith: Snapshot | undefined
  private retryAt = Number.POSITIVE_INFINITY

  constructor(
    private readonly services: Services,
    private readonly runner: Runner,
  ) {}

  /** Starts what is due, and says when the next tick is. */
  async tick(): Promise<number> {
    const {snapshot} = this.services.deployment
    if (snapshot !== this.reconciledWith || Date.now() >= this.retryAt) await this.reconcile(snapshot)
    const entries = [...this.entries.values()].flat()
    await Promise.all(entries.map((entry) => this.startIfDue(entry, snapshot)))
    return entries.reduce((soonest, {next}) => Math.min(soonest, next ?? soonest), Number.POSITIVE_INFINITY)
  }

  private async reconcile(snapshot: Snapshot): Promise<void> {
    const wanted = new Map<string, Entry[]>()
    for (const {versionId, publishedAt} of snapshot.published.values()) {
      const key = `${versionId}:${publishedAt}`
      const entries =
        this.entries.get(key) ?? (await this.entriesOf(await this.services.versions.get(versionId), publishedAt))
      if (entries) wanted.set(key, entries)
    }
    this.retryAt = wanted.size < snapshot.published.size ? Date.now() + RETRY_MS : Number.POSITIVE_INFINITY
    this.entries = wanted
    this.reconciledWith = snapshot
  }

  private async entriesOf(version: Version, publishedAt: number): Promise<Entry[] | undefined> {
    const since = Math.max(publishedAt, Date.now() - CATCH_UP_MS)
    try {
      const schedules = await schedulesOf(version, this.services)
      return schedules.map(({node, schedule}) => ({version, node, schedule, next: schedule.next(since)}))
    } catch (error) {
      this.services.log.error(`A schedule cannot run: ${messageOf(error)}`, {workflowId: version.workflowId})
      return undefined
    }
  }

  private async startIfDue(entry: Entry, {revision}: Snapshot): Promise<void> {
    const {version, node, schedule} = entry
    const now = Date.now()
    let next =
      entry.next !== undefined && entry.next < now - CATCH_UP_MS ? schedule.next(now - CATCH_UP_MS) : entry.next
    let tick: number | undefined
    for (; next !== undefined && next <= now; next = schedule.next(next)) tick = next
    if (tick !== undefined) {
      const run = createRunExecutionData({node, items: [[schedule.item(tick)]]})
      const key = {name: `tick:${node}:${tick}`, expiresAt: now + KEY_MS}
      // A tick that is not admitted stays due, for the next round and the fresh snapshot that it will have.
      if ((await this.runner.start({version, mode: 'trigger', run, key, revision})) === 'stale') {
        return void (await this.services.deployment.refresh())
      }
    }
    entry.next = next
  }
}
