import type {Schedule} from '../../engine/trigger.js'

/** By default, the latest tick that was missed within this time is still run, and older ones are skipped. */
const CATCH_UP_MS = 60_000
/** A schedule that ticks more often than this is a pace. Any other names times, each of which comes once. */
const PACE_MS = 3_600_000
/** A clock that goes back by more than this was wrong, so the ticks that it gave do not count. */
const CORRECTION_MS = 3 * 3_600_000

export interface Tick {
  readonly at: number
  /** The same in every process, so that a tick starts one run however many leaders there briefly are. */
  readonly key: string
}

/** Where one schedule stands, on a clock that may step either way. */
export class Timetable {
  next: number | undefined
  /** The latest time for which a tick was ever started. */
  private reached = Number.NEGATIVE_INFINITY
  /** Ticks up to this time do not come again. It goes back with the clock when they are to. */
  private doneTill = Number.NEGATIVE_INFINITY
  /** How often the clock has gone back over ticks that are to run again. */
  private replays = 0
  /** How late a tick may be and still run. */
  private readonly reachMs: number
  /** Of each of these, the latest tick that is due runs. */
  private readonly series: readonly Schedule['next'][]

  constructor(
    private readonly schedule: Pick<Schedule, 'next' | 'misfire'>,
    publishedAt: number,
    private lookedAt: number,
  ) {
    const {caughtUp = [], graceMs = CATCH_UP_MS} = schedule.misfire ?? {}
    this.reachMs = caughtUp.length > 0 ? Number.POSITIVE_INFINITY : graceMs
    this.series = caughtUp.length > 0 ? caughtUp : [(time) => schedule.next(time)]
    this.next = schedule.next(Math.max(Math.min(publishedAt, lookedAt), lookedAt - this.reachMs))
  }

  /** The tick to start now. It stays due until it is marked as started. */
  due(now: number): Tick | undefined {
    if (now < this.lookedAt) this.rewind(now)
    this.lookedAt = now
    if (this.next !== undefined && this.next < now - this.reachMs) this.next = this.schedule.next(now - this.reachMs)
    const first = this.next
    if (first === undefined || first > now) return undefined
    // The oldest goes first, since starting a tick passes over all before it.
    const at = Math.min(...this.series.map((next) => latestTick(next, first, now) ?? Number.POSITIVE_INFINITY))
    if (at > now) return undefined
    return {at, key: at > this.reached ? `${at}` : `${at}:${this.replays}`}
  }

  /** Till when a new leader would find this tick due: it is out of reach after that, or a later one stands for it. */
  dueTill({at}: Tick): number {
    const successors = this.series
      .filter((next) => next(at - 1) === at)
      .map((next) => next(at) ?? Number.POSITIVE_INFINITY)
    return Math.min(Math.max(at, ...successors), at + this.reachMs)
  }

  markStarted({at}: Tick): void {
    this.reached = Math.max(this.reached, at)
    this.doneTill = at
    this.next = this.schedule.next(at)
  }

  private rewind(now: number): void {
    const {schedule} = this
    const first = schedule.next(now)
    const second = first === undefined ? undefined : schedule.next(first)
    const intervalMs = (second ?? Number.POSITIVE_INFINITY) - (first ?? 0)
    // After a step of less than one interval, a repeated tick would come hard on the heels of its first.
    if (this.lookedAt - now > (intervalMs < PACE_MS ? intervalMs : CORRECTION_MS)) {
      this.doneTill = now
      this.replays++
    }
    this.next = schedule.next(Math.max(now, this.doneTill))
  }
}

/** The last tick from `from` to `till`. It is found by halving, as a long outage may have missed millions. */
function latestTick(next: Schedule['next'], from: number, till: number): number | undefined {
  let [latest, end]: [number | undefined, number] = [undefined, till]
  for (let tick = next(from - 1); tick !== undefined && tick <= end; tick = next(latest)) {
    const middle = Math.floor((tick + end) / 2)
    const later = next(middle)
    if (later !== undefined && later <= end) latest = later
    else [latest, end] = [tick, middle]
  }
  return latest
}
