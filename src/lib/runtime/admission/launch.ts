import type {IncomingHttpHeaders} from 'node:http'
import type {ExecutionSettings, RecoveryMode} from '../../config/executions.js'
import type {RunExecutionData, RunStart} from '../../engine/run-object.js'
import type {Claim, TraceContext} from '../../store/execution-row.js'
import type {AdmissionKey, NewExecution} from '../../store/queries/admission.js'
import type {RunEncoder} from '../../store/run-codec.js'
import type {Clock} from '../../support/clock.js'
import type {RunError} from '../../workflow/items.js'
import type {Revision} from '../workflows/deployment.js'
import type {Version} from '../workflows/versions.js'
import type {Continued} from './continuing.js'

/** What is known of an execution before it is admitted, apart from its run object. */
export interface ExecutionRequest
  extends Pick<NewExecution, 'mode' | 'origin' | 'caller' | 'parent' | 'key' | 'staticData'> {
  readonly version: Version
  /** The revision by which it was routed. If that has passed, admission throws `Outdated`. */
  readonly revision?: Revision
  /** Lower runs first. */
  readonly priority?: number
  /** Of the parent that awaits it. */
  readonly parentsRecovery?: RecoveryMode
  /** Of the call that asks for it, which may name a trace. */
  readonly headers?: IncomingHttpHeaders
  /** The span of the execution that gives rise to it. */
  readonly cause?: TraceContext
}

/** A new execution that asks to be admitted. */
export interface Launch extends ExecutionRequest {
  readonly start: RunStart
  /** Given, nothing runs: the execution only shows, among the workflow's others, that its trigger has failed. */
  readonly failure?: RunError
  /** Given, it goes on from an earlier attempt's run, and not from `start`. */
  readonly continued?: Continued
}

/** A running row that this process owns, with its run object. */
export interface Assignment
  extends Claim,
    Pick<NewExecution, 'mode' | 'origin' | 'caller' | 'parent' | 'wake' | 'recovery'> {
  readonly version: Version
  readonly run: RunExecutionData
  readonly encoder: RunEncoder
  readonly spentMs: number
  /** Set if it continues an earlier execution. */
  readonly firstAttempt?: string
}

/** A key that lasts as long as the operator's setting says. */
export function lastingKey(name: string, {pruning}: ExecutionSettings, clock: Clock): AdmissionKey {
  return {name, expiresAt: Math.round(Math.min(clock.now() + pruning.keyMaxAgeMs, Number.MAX_SAFE_INTEGER))}
}

/** A key that has only to outlast the repeats of one admission, by this process or by the next leader. */
export function briefKey(name: string, clock: Clock): AdmissionKey {
  return {name, expiresAt: clock.now() + 3_600_000}
}
