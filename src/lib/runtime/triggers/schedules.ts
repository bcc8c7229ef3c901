import type {Schedule} from '../../engine/trigger.js'
import type {AdmissionKey} from '../../store/queries/admission.js'
import type {Clock} from '../../support/clock.js'
import {messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import type {Admission} from '../admission/admission.js'
import {briefKey} from '../admission/launch.js'
import type {EnvironmentParts} from '../execution/node-environment.js'
import type {Deployment, Revision} from '../workflows/deployment.js'
import type {Version, Versions} from '../workflows/versions.js'
import {type Tick, Timetable} from './timetable.js'
import {TriggerNode} from './trigger-node.js'

/** A schedule that could not be compiled, perhaps for a passing reason, is tried again well within the catch-up time. */
const RETRY_MS = 10_000

interface Entry {
  readonly version: Version
  readonly node: string
  readonly schedule: Schedule
  readonly timetable: Timetable
}

/** Compiles the schedules of a version, which throws if one is malformed. */
export async function schedulesOf(
  version: Version,
  environment: EnvironmentParts,
): Promise<{node: string; schedule: Schedule}[]> {
  return Promise.all(
    version.triggersOf('schedule').map(async ({planned, trigger}) => {
      const context = new TriggerNode(planned, version, environment)
      try {
        return {
          node: planned.node.name,
          schedule: trigger.schedule(planned.node, await context.parameters(), context.timezone),
        }
      } catch (cause) {
        throw new Error(`the schedule of node "${planned.node.name}" is wrong: ${messageOf(cause)}`, {cause})
      }
    }),
  )
}

/**
 * A tick's key is committed with its execution, and is the only record that it ran. So under a misfire policy it
 * lasts for as long as a new leader would take the tick for a missed one.
 */
function keyOf({node, schedule, timetable}: Entry, tick: Tick, clock: Clock): AdmissionKey {
  const key = briefKey(`tick:${node}:${tick.key}`, clock)
  if (!schedule.misfire) return key
  const expiresAt = key.expiresAt + Math.max(0, timetable.dueTill(tick) - clock.now())
  // A new leader knows nothing of a clock that went back, and so knows a repeated tick by its time alone.
  return {...key, alias: `tick:${node}:${tick.at}`, expiresAt: Math.min(expiresAt, Number.MAX_SAFE_INTEGER)}
}

export interface ScheduleParts {
  readonly deployment: Deployment
  readonly versions: Versions
  readonly admission: Admission
  readonly environment: EnvironmentParts
  readonly clock: Clock
  readonly log: Logger
}

/** Starts scheduled workflows. */
export class Schedules {
  /** By version and time of publishing. */
  private entries = new Map<string, Entry[]>()
  private reconciledWith: Revision | undefined
  private retryAt = Number.POSITIVE_INFINITY

  constructor(private readonly parts: ScheduleParts) {}

  /** Starts what is due, and says when the next tick is. */
  async tick(): Promise<number> {
    const revision = this.parts.deployment.current
    if (revision !== this.reconciledWith || this.parts.clock.monotonic() >= this.retryAt) await this.reconcile(revision)
    const entries = [...this.entries.values()].flat()
    await Promise.all(entries.map((entry) => this.startIfDue(entry)))
    return entries.reduce(
      (soonest, {timetable: {next}}) => Math.min(soonest, next ?? soonest),
      Number.POSITIVE_INFINITY,
    )
  }

  private async reconcile(revision: Revision): Promise<void> {
    const wanted = new Map<string, Entry[]>()
    for (const {versionId, publishedAt} of revision.published.values()) {
      const key = `${versionId}:${publishedAt}`
      const entries =
        this.entries.get(key) ?? (await this.entriesOf(await this.parts.versions.get(versionId), publishedAt))
      if (entries) wanted.set(key, entries)
    }
    this.retryAt =
      wanted.size < revision.published.size ? this.parts.clock.monotonic() + RETRY_MS : Number.POSITIVE_INFINITY
    this.entries = wanted
    this.reconciledWith = revision
  }

  private async entriesOf(version: Version, publishedAt: number): Promise<Entry[] | undefined> {
    try {
      const schedules = await schedulesOf(version, this.parts.environment)
      return schedules.map((each) => ({
        ...each,
        version,
        timetable: new Timetable(each.schedule, publishedAt, this.parts.clock.now()),
      }))
    } catch (error) {
      this.parts.log.error(`A schedule cannot run: ${messageOf(error)}`, {workflowId: version.workflowId})
      return undefined
    }
  }

  private async startIfDue(entry: Entry): Promise<void> {
    const {version, node, schedule, timetable} = entry
    const {admission, clock} = this.parts
    const tick = timetable.due(clock.now())
    if (!tick) return
    const [start, key] = [{node, items: [[schedule.item(tick.at)]]}, keyOf(entry, tick, clock)]
    // A tick whose admission fails stays due for the next round.
    await admission.startWhilePublished({version, mode: 'trigger', start, key})
    timetable.markStarted(tick)
  }
}
