import {type Due, due} from '../../store/queries/executions.js'
import {messageOf} from '../../support/errors.js'
import type {Admission} from '../admission/admission.js'
import type {Services} from '../services.js'

const PAGE = 1000
/** Longer than the time between polls, so that a timer is set before its wait is due. */
const LOOKAHEAD_MS = 1500

/** Wakes waiting executions when they are due. A wake names its epoch, so a timer that is late or doubled does nothing. */
export class WaitTracker {
  private readonly timers = new Map<string, NodeJS.Timeout>()

  constructor(
    private readonly services: Services,
    private readonly runner: Admission,
  ) {}

  async poll(signal: AbortSignal): Promise<void> {
    const horizon = Date.now() + LOOKAHEAD_MS
    let page: Due[] = []
    do {
      const after = page.at(-1)
      page = await this.services.database.read(() => due(horizon, after, PAGE))
      if (signal.aborted) return
      const overdue = page.filter(({waitTill}) => waitTill <= Date.now())
      for (const wait of page.slice(overdue.length)) this.setTimer(wait)
      await Promise.all(overdue.filter((wait) => !this.timers.has(keyOf(wait))).map((wait) => this.wake(wait)))
    } while (page.length === PAGE)
  }

  clear(): void {
    for (const timer of this.timers.values()) clearTimeout(timer)
    this.timers.clear()
  }

  private setTimer(wait: Due): void {
    const key = keyOf(wait)
    if (this.timers.has(key)) return
    const fire = (): void => void this.wake(wait).then(() => this.timers.delete(key))
    // The extra millisecond keeps a timer from firing early by the wall clock.
    this.timers.set(key, setTimeout(fire, wait.waitTill - Date.now() + 1))
  }

  /** One that fails is found again by the next poll, and holds up no other. */
  private async wake({id, epoch}: Due): Promise<void> {
    await this.runner.wake({id: `${id}`, epoch, wake: {kind: 'passThrough'}}).catch((error) => {
      this.services.log.warn(`A due wait could not be resumed yet: ${messageOf(error)}`, {executionId: id})
    })
  }
}

function keyOf({id, epoch}: Due): string {
  return `${id}:${epoch}`
}
