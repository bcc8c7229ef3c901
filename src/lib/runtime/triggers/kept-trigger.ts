import {randomUUID} from 'node:crypto'
import {setTimeout as sleep} from 'node:timers/promises'
import {toRunError} from '../../engine/errors.js'
import type {PlannedNode} from '../../engine/plan.js'
import {createRunExecutionData} from '../../engine/run-object.js'
import type {Origin} from '../../store/execution-row.js'
import {patiently} from '../../store/patience.js'
import {admit} from '../../store/queries/admission.js'
import type {StaticChange} from '../../store/queries/static-data.js'
import {MAX_TIMER_MS} from '../../support/async.js'
import {messageOf} from '../../support/errors.js'
import type {Item} from '../../workflow/items.js'
import type {Admission} from '../admission/admission.js'
import {queuedAs, rowFor} from '../admission/launch.js'
import {Secrets} from '../credentials/secrets.js'
import {errorRunFor} from '../execution/error-workflows.js'
import type {Services} from '../services.js'
import type {Version} from '../workflows/versions.js'
import {TriggerNode} from './trigger-node.js'

const KEY_MS = 3_600_000
const MAX_BACKOFF_MS = 300_000
/** A trigger may last for months, and its tokens are renewed all the while. */
const MAX_SECRETS = 1000

export type Keep = (planned: PlannedNode, version: Version) => KeptTrigger

interface Emission {
  readonly items: Item[][]
  /** A second emission with the same key finds the first one's execution. */
  readonly key?: string
  /** Committed with the execution, so that a trigger never moves on from items that were not stored. */
  readonly staticData?: StaticChange
  readonly revision?: number
  readonly origin?: Origin
}

/** One trigger node while this process leads, and the means by which it starts executions. */
export class KeptTrigger {
  private readonly secrets = new Secrets(MAX_SECRETS)

  constructor(
    readonly planned: PlannedNode,
    readonly version: Version,
    readonly services: Services,
    private readonly runner: Admission,
    /** Aborts when the workflow is unpublished or this process steps down. */
    readonly signal: AbortSignal,
  ) {}

  /** Each sees the static data as it is stored then. */
  context(): TriggerNode {
    return new TriggerNode(this.planned, this.version, this.services, undefined, this.secrets)
  }

  /** Gives the execution's id once it is committed. */
  async start({items, key = randomUUID(), ...rest}: Emission): Promise<string | 'stale'> {
    const node = this.planned.node.name
    const launch = {version: this.version, mode: 'trigger', ...rest} as const
    // With a key, an insert whose outcome is unknown is safe to repeat.
    const admission = await patiently(() =>
      this.runner.start({
        ...launch,
        run: createRunExecutionData({node, items}),
        key: {name: `emit:${node}:${key}`, expiresAt: Date.now() + KEY_MS},
      }),
    )
    return admission === 'stale' ? admission : admission.id
  }

  /** Shows the failure among the workflow's executions, and runs its error workflow. */
  async recordFailure(thrown: unknown): Promise<void> {
    const {version, planned, services} = this
    const run = createRunExecutionData({node: planned.node.name, items: [[]]})
    const failure = {
      error: this.secrets.maskError(toRunError(thrown, planned.node)),
      lastNodeExecuted: planned.node.name,
    }
    Object.assign(run.resultData, failure)
    this.warn('failed', thrown)
    try {
      const failed = await services.database.write(() => admit(rowFor({version, mode: 'trigger', run})))
      if (failed === 'stale') return
      const errorRun = await errorRunFor({...failure, id: failed.id, mode: 'trigger', version}, services)
      const admission = errorRun && (await services.database.write(() => admit(errorRun)))
      if (admission && admission !== 'stale') services.dispatcher.dispatch(queuedAs(admission.id, errorRun))
    } catch (error) {
      this.warn('could not store its failure', error)
    }
  }

  warn(what: string, error: unknown): void {
    const {workflowId} = this.version
    this.services.log.warn(`The trigger "${this.planned.node.name}" ${what}: ${this.secrets.mask(messageOf(error))}`, {
      workflowId,
    })
  }

  /** Says whether the trigger is still wanted afterwards. */
  async pause(ms: number): Promise<boolean> {
    await sleep(Math.max(0, Math.min(ms, MAX_TIMER_MS)), undefined, {signal: this.signal}).catch(() => {})
    return !this.signal.aborted
  }

  /** Pauses for one second after the first failure, and twice as long after each further one. */
  backOff(failures: number): Promise<boolean> {
    return this.pause(Math.min(500 * 2 ** failures, MAX_BACKOFF_MS))
  }
}
