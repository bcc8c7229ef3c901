import {ask, type Outcome} from '../../expressions/realm/bridge.js'

/** What waits for the sandbox process, by the number of its call or timer. */
const waiting = new Map<number, (outcome: Outcome) => void>()
let lastNumber = 0

export function settleCall(call: number, outcome: Outcome): void {
  const settle = waiting.get(call)
  waiting.delete(call)
  settle?.(outcome)
}

/** Calls the process that holds the execution. Arguments and result travel as JSON. */
export function callHost(name: string, args: unknown[]): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const call = ++lastNumber
    waiting.set(call, ({value, error}) =>
      error ? reject(Object.assign(new Error(error.message), error)) : resolve(value),
    )
    ask('call', call, name, args)
  })
}

type Callback = (...args: unknown[]) => void

/** The timer functions. What a callback throws goes to `onError`. */
export function createTimers(onError: (error: unknown) => void): Record<string, unknown> {
  const start = (callback: Callback, ms: unknown, args: unknown[], repeats: boolean): number => {
    const timer = ++lastNumber
    const arm = (): void => {
      waiting.set(timer, () => {
        if (repeats) arm()
        try {
          callback(...args)
        } catch (error) {
          onError(error)
        }
      })
      ask('setTimer', timer, Number(ms) || 0)
    }
    arm()
    return timer
  }
  const clear = (timer: number): void => {
    if (waiting.delete(timer)) ask('clearTimer', timer)
  }
  return {
    setTimeout: (callback: Callback, ms: unknown, ...args: unknown[]) => start(callback, ms, args, false),
    setInterval: (callback: Callback, ms: unknown, ...args: unknown[]) => start(callback, ms, args, true),
    setImmediate: (callback: Callback, ...args: unknown[]) => start(callback, 0, args, false),
    clearTimeout: clear,
    clearInterval: clear,
    clearImmediate: clear,
  }
}
