import type {Sandbox} from '../expressions/sandbox.js'
import type {Clock} from '../support/clock.js'

/** Has workflow JavaScript take its time from `clock`. The sandbox must have been made with `holdsClock`. */
export function timed(sandbox: Sandbox, clock: Pick<Clock, 'now'>): Sandbox {
  return {
    run: (request) => sandbox.run({...request, input: `${Math.floor(clock.now())}${request.input}`}),
    close: () => sandbox.close(),
  }
}
