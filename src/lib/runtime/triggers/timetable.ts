import type {Schedule} from '../../engine/trigger.js'

/** The latest tick that was missed within this time is still run; older ones are skipped. */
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

  constructor(
    private readonly schedule: Pick<Schedule, 'next'>,
    publishedAt: number,
    private lookedAt: number,
  ) {
    this.next = schedule.next(Math.max(Math.min(publishedAt, lookedAt), lookedAt - CATCH_UP_MS))
  }

  /** The tick to start now. It stays due until it is marked as started. */
  due(now: number): Tick | undefined {
    if (now < this.lookedAt) this.rewind(now)
    this.lookedAt = now
    const {schedule} = this
    if (this.next !== undefined && this.next < now - CATCH_UP_MS) this.next = schedule.next(now - CATCH_UP_MS)
    let at: number | undefined
    for (let tick = this.next; tick !== undefined && tick <= now; tick = schedule.next(tick)) at = tick
    if (at === undefined) return undefined
    return {at, key: at > this.reached ? `${at}` : `${at}:${this.replays}`}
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
