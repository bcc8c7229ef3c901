import type {MaybePromise} from './async.js'
import {type Clock, systemClock} from './clock.js'

export interface Repeating {
  /** Ends the repetition and waits for the round in progress. Safe to call twice. */
  stop(): Promise<void>
}

/** Runs `task` now, and again `everyMs` after each round ends. A round that fails does not end the repetition. */
export function repeat(
  everyMs: number | (() => number),
  task: () => MaybePromise<void>,
  onError: (error: unknown) => void,
  clock: Clock = systemClock,
): Repeating {
  let cancel: (() => void) | undefined
  let stopped = false
  const runRound = async (): Promise<void> => {
    try {
      await task()
    } catch (error) {
      onError(error)
    }
    if (stopped) return
    cancel = clock.after(typeof everyMs === 'number' ? everyMs : Math.max(0, everyMs()), () => {
      round = runRound()
    })
  }
  let round = runRound()
  return {
    stop() {
      stopped = true
      cancel?.()
      return round
    },
  }
}
