import type {Database} from '../../store/database.js'
import {type Due, due} from '../../store/queries/executions.js'
import type {Clock} from '../../support/clock.js'
import {messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import type {Pauses} from './pauses.js'

const PAGE = 1000
/** Longer than the time between polls, so that a timer is set before its wait is due. */
const LOOKAHEAD_MS = 1500

export interface WaitTrackerParts {
  readonly database: Database
  readonly pauses: Pauses
  readonly clock: Clock
  readonly log: Logger
}

/** Wakes waiting executions when they are due. A wake names its epoch, so a timer that is late or doubled does nothing. */
export class WaitTracker {
  /** What cancels each timer. */
  private readonly timers = new Map<string, () => void>()

  constructor(private readonly parts: WaitTrackerParts) {}

  async poll(signal: AbortSignal): Promise<void> {
    const horizon = this.parts.clock.now() + LOOKAHEAD_MS
    let page: Due[] = []
    do {
      const after = page.at(-1)
      page = await this.parts.database.read(() => due(horizon, after, PAGE))
      if (signal.aborted) return
      const overdue = page.filter(({waitTill}) => waitTill <= this.parts.clock.now())
      for (const wait of page.slice(overdue.length)) this.setTimer(wait)
      await Promise.all(overdue.filter((wait) => !this.timers.has(keyOf(wait))).map((wait) => this.wake(wait)))
    } while (page.length === PAGE)
  }

  clear(): void {
    for (const cancel of this.timers.values()) cancel()
    this.timers.clear()
  }

  private setTimer(wait: Due): void {
    const {clock} = this.parts
    const key = keyOf(wait)
    if (this.timers.has(key)) return
    const fire = (): void => void this.wake(wait).then(() => this.timers.delete(key))
    // The extra millisecond keeps a timer from firing early by the wall clock.
    this.timers.set(key, clock.after(wait.waitTill - clock.now() + 1, fire))
  }

  /** One that fails is found again by the next poll, and holds up no other. */
  private async wake({id, epoch}: Due): Promise<void> {
    await this.parts.pauses.wake({id: `${id}`, epoch, wake: {kind: 'passThrough'}}).catch((error) => {
      this.parts.log.warn(`A due wait could not be resumed yet: ${messageOf(error)}`, {executionId: id})
    })
  }
}

function keyOf({id, epoch}: Due): string {
  return `${id}:${epoch}`
}
