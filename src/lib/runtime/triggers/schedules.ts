import {createRunExecutionData} from '../../engine/run-object.js'
import type {Schedule} from '../../engine/trigger.js'
import {messageOf} from '../../support/errors.js'
import type {Admission} from '../admission/admission.js'
import type {Services} from '../services.js'
import type {Revision} from '../workflows/deployment.js'
import type {Version} from '../workflows/versions.js'
import {Timetable} from './timetable.js'
import {TriggerNode} from './trigger-node.js'

/** A schedule that could not be compiled, perhaps for a passing reason, is tried again well within the catch-up time. */
const RETRY_MS = 10_000
const KEY_MS = 3_600_000

interface Entry {
  readonly version: Version
  readonly node: string
  readonly schedule: Schedule
  readonly timetable: Timetable
}

/** Compiles the schedules of a version, which throws if one is malformed. */
export async function schedulesOf(version: Version, services: Services): Promise<{node: string; schedule: Schedule}[]> {
  return Promise.all(
    version.triggersOf('schedule').map(async ({planned, trigger}) => {
      const idle = new TriggerNode(planned, version, services)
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

/** Starts scheduled workflows. */
export class Schedules {
  /** By version and time of publishing. */
  private entries = new Map<string, Entry[]>()
  private reconciledWith: Revision | undefined
  private retryAt = Number.POSITIVE_INFINITY

  constructor(
    private readonly services: Services,
    private readonly runner: Admission,
  ) {}

  /** Starts what is due, and says when the next tick is. */
  async tick(): Promise<number> {
    const {snapshot} = this.services.deployment
    if (snapshot !== this.reconciledWith || performance.now() >= this.retryAt) await this.reconcile(snapshot)
    const entries = [...this.entries.values()].flat()
    await Promise.all(entries.map((entry) => this.startIfDue(entry, snapshot)))
    return entries.reduce(
      (soonest, {timetable: {next}}) => Math.min(soonest, next ?? soonest),
      Number.POSITIVE_INFINITY,
    )
  }

  private async reconcile(snapshot: Revision): Promise<void> {
    const wanted = new Map<string, Entry[]>()
    for (const {versionId, publishedAt} of snapshot.published.values()) {
      const key = `${versionId}:${publishedAt}`
      const entries =
        this.entries.get(key) ?? (await this.entriesOf(await this.services.versions.get(versionId), publishedAt))
      if (entries) wanted.set(key, entries)
    }
    this.retryAt = wanted.size < snapshot.published.size ? performance.now() + RETRY_MS : Number.POSITIVE_INFINITY
    this.entries = wanted
    this.reconciledWith = snapshot
  }

  private async entriesOf(version: Version, publishedAt: number): Promise<Entry[] | undefined> {
    try {
      const schedules = await schedulesOf(version, this.services)
      return schedules.map((each) => ({
        ...each,
        version,
        timetable: new Timetable(each.schedule, publishedAt, Date.now()),
      }))
    } catch (error) {
      this.services.log.error(`A schedule cannot run: ${messageOf(error)}`, {workflowId: version.workflowId})
      return undefined
    }
  }

  private async startIfDue({version, node, schedule, timetable}: Entry, {revision}: Revision): Promise<void> {
    const now = Date.now()
    const tick = timetable.due(now)
    if (!tick) return
    const run = createRunExecutionData({node, items: [[schedule.item(tick.at)]]})
    const key = {name: `tick:${node}:${tick.key}`, expiresAt: now + KEY_MS}
    const admission = await this.runner.start({version, mode: 'trigger', run, key, revision})
    // A tick that is not admitted stays due, for the next round and the fresh snapshot that it will have.
    if (admission === 'stale') await this.services.deployment.refresh()
    else timetable.markStarted(tick)
  }
}
