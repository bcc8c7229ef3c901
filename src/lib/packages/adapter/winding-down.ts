import {NodeOperationError} from '../../engine/errors.js'
import type {Pause} from '../../engine/host.js'
import {deferred} from '../../support/async.js'

/** Lets a root's tools finish before it is given up for a wait, as one that was cut off would run again at the wake. */
export class WindingDown {
  pause: Pause | undefined
  private underWay = 0
  private readonly idle = deferred<void>()

  constructor(private readonly giveUp: () => void) {}

  /** For a call that is to be finished. Once there is a pause, it is no longer begun. */
  async finishing<T>(work: () => Promise<T>): Promise<T> {
    if (this.pause) return this.refuse()
    this.underWay++
    try {
      return await work()
    } finally {
      this.discount(1)
    }
  }

  /** For a call that has to wait. If it is made within one that is to be finished, that one cannot be. */
  begin(pause: Pause, isWithinCall: boolean): Promise<never> {
    this.pause = pause
    this.discount(isWithinCall ? 1 : 0)
    return this.refuse()
  }

  private discount(calls: number): void {
    this.underWay -= calls
    if (this.pause && this.underWay <= 0) this.idle.resolve()
  }

  /** The root hears of no failure until it has been given up, so it cannot act on one. */
  private async refuse(): Promise<never> {
    await this.idle.promise
    this.giveUp()
    throw new NodeOperationError('The execution is waiting')
  }
}
