import {runInNewContext} from 'node:vm'

/** Runs baton's own synchronous code, and throws if it takes too long. It interrupts a regular expression too. */
export function withTimeLimit<T>(timeout: number, work: () => T): T {
  return runInNewContext('work()', {work}, {timeout})
}
