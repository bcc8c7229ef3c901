import {setMaxListeners} from 'node:events'
import type {RunOutcome} from '../../engine/host.js'
import type {Deferred} from '../../support/async.js'

/**
 * - `timeout`: it has run too long, and its owner ends it.
 * - `withdrawn`: the row is no longer this process's, because it was stopped or taken for lost.
 * - `abandoned`: the process is shutting down, and the last checkpoint stands.
 */
export type StopReason = 'timeout' | 'withdrawn' | 'abandoned'

/** Stops one execution, and with it the child that it awaits in this process. */
export class Stop {
  private why: StopReason | undefined
  private child: Stop | undefined
  private controller: AbortController | undefined
  private leaveLoop: Omit<Deferred<RunOutcome>, 'promise'> | undefined

  constructor(parent?: Stop) {
    if (!parent) return
    parent.child = this
    if (parent.why) this.followParent(parent.why)
  }

  get reason(): StopReason | undefined {
    return this.why
  }

  get signal(): AbortSignal {
    if (!this.controller) {
      this.controller = new AbortController()
      setMaxListeners(0, this.controller.signal)
      if (this.why) this.controller.abort(stopped())
    }
    return this.controller.signal
  }

  /** The first reason stands. */
  request(reason: StopReason): void {
    if (this.why) return
    this.why = reason
    this.leaveLoop?.resolve({status: 'canceled'})
    this.child?.followParent(reason)
    this.controller?.abort(stopped())
  }

  /** For a fault that no node may go on from, whatever its settings say. */
  fail(fault: unknown): void {
    this.leaveLoop?.reject(fault)
    this.request('withdrawn')
  }

  throwIfRequested(): void {
    if (this.why) throw stopped()
  }

  /** Gives the loop's outcome, unless a stop comes first: a node that ignores one is not waited for. */
  race(loop: () => Promise<RunOutcome>): Promise<RunOutcome> {
    return new Promise((resolve, reject) => {
      if (this.why) return resolve({status: 'canceled'})
      this.leaveLoop = {resolve, reject}
      loop().then(resolve, reject)
    })
  }

  private followParent(reason: StopReason): void {
    this.request(reason === 'timeout' ? 'withdrawn' : reason)
  }
}

export function stopped(): Error {
  return new Error('The execution was stopped')
}
