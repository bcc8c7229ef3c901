import type {Chunk} from '../../engine/host.js'
import type {Endpoint} from '../../engine/trigger.js'
import type {Scope} from '../../expressions/scope.js'
import type {ExecutionRow, FinalStatus} from '../../store/execution-row.js'
import type {MaybePromise} from '../../support/async.js'
import type {ExecutionMode, NodeRun} from '../../workflow/items.js'

export interface Observed {
  readonly executionId: string
  readonly workflowId: string
  readonly mode: ExecutionMode
}

/** The steps of an execution. Each is told in the process that takes it, and those that change a status once committed. */
export type ExecutionEvent = Observed &
  (
    | {readonly type: 'queued' | 'started' | 'resumed' | 'waiting'}
    | {readonly type: 'node'; readonly node: string; readonly runIndex: number; readonly run: NodeRun}
    | {readonly type: 'ended'; readonly status: FinalStatus; readonly durationMs: number}
  )

/** What has become of an execution, without its owner if it had one. `row` is as it was before. */
export interface Settled {
  readonly type: 'settled'
  readonly row: ExecutionRow
  readonly outcome: 'canceled' | 'crashed' | 'recovered' | 'waiting'
}

/** The steps, and what else the runtime's own observers need. */
export type RuntimeEvent =
  | ExecutionEvent
  | Settled
  | {readonly type: 'node-started'; readonly scope: Scope}
  /** The last that is heard of an execution in this process, however it has left. */
  | {readonly type: 'let-go'; readonly isAbandoned: boolean}
  | {readonly type: 'chunk'; readonly chunk: Chunk}
  /** Before the commit that ends or pauses an execution. `unsaved` is how it ends, if no row will show that. */
  | {readonly type: 'committing'; readonly unsaved?: FinalStatus}
  | {readonly type: 'job'; readonly hasFailed: boolean}
  | {
      readonly type: 'call'
      readonly workflowId: string
      readonly endpoint: Endpoint
      readonly status: number
      readonly durationMs: number
    }

/** It must not throw. A promise that it gives for a `chunk`, or for `committing`, holds the execution up. */
export type Observer = (event: RuntimeEvent) => MaybePromise<void>

/** Gives nothing for no observers, so that `observe?.({…})` does not even build its event. */
export function combine(...given: readonly (Observer | undefined)[]): Observer | undefined {
  const observers = given.filter((observer) => observer !== undefined)
  if (observers.length <= 1) return observers[0]
  return (event) => {
    const pending = observers.map((observe) => observe(event)).filter((result) => result !== undefined)
    return pending.length > 0 ? Promise.all(pending).then(() => {}) : undefined
  }
}

export function isStep(event: RuntimeEvent): event is ExecutionEvent {
  return 'executionId' in event
}
