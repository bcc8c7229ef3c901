import {randomUUID} from 'node:crypto'
import type {ExecutionSettings} from '../../config/executions.js'
import {toRunError} from '../../engine/errors.js'
import type {PlannedNode} from '../../engine/plan.js'
import type {Database} from '../../store/database.js'
import type {Origin} from '../../store/execution-row.js'
import {patiently} from '../../store/patience.js'
import type {StaticChange} from '../../store/queries/static-data.js'
import {type Clock, sleep} from '../../support/clock.js'
import {messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import type {Item} from '../../workflow/items.js'
import type {Admission} from '../admission/admission.js'
import {briefKey, type Launch} from '../admission/launch.js'
import {Secrets} from '../credentials/secrets.js'
import type {ErrorWorkflows} from '../execution/error-workflows.js'
import type {EnvironmentParts} from '../execution/node-environment.js'
import type {Deployment} from '../workflows/deployment.js'
import type {Version, Versions} from '../workflows/versions.js'
import {TriggerNode} from './trigger-node.js'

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
  readonly origin?: Origin
}

export interface TriggerParts {
  readonly settings: ExecutionSettings
  readonly clock: Clock
  readonly log: Logger
  readonly database: Database
  readonly deployment: Deployment
  readonly versions: Versions
  readonly admission: Admission
  readonly errorWorkflows: ErrorWorkflows
  readonly environment: EnvironmentParts
}

/** One trigger node while this process leads, and the means by which it starts executions. */
export class KeptTrigger {
  private readonly secrets = new Secrets(MAX_SECRETS)

  constructor(
    readonly planned: PlannedNode,
    readonly version: Version,
    readonly parts: TriggerParts,
    /** Aborts when the workflow is unpublished or this process steps down. */
    readonly signal: AbortSignal,
  ) {}

  /** Each sees the static data as it is stored then. */
  context(): TriggerNode {
    return new TriggerNode(this.planned, this.version, this.parts.environment, {secrets: this.secrets})
  }

  /** Gives the execution's id once it is committed. */
  async start(emission: Emission): Promise<string> {
    const launch = this.launchOf(emission)
    return (await patiently(() => this.parts.admission.start(launch))).id
  }

  /** Drops what comes too late for its version, which is no longer published. */
  startWhilePublished(emission: Emission): Promise<void> {
    const launch = this.launchOf(emission)
    return patiently(() => this.parts.admission.startWhilePublished(launch))
  }

  /** Shows the failure among the workflow's executions, and runs its error workflow. */
  async recordFailure(thrown: unknown): Promise<void> {
    const {admission, errorWorkflows, clock} = this.parts
    const {version, planned} = this
    const node = planned.node.name
    const error = this.secrets.maskError(toRunError(thrown, planned.node, clock.now()))
    this.warn('failed', thrown)
    try {
      const {id} = await admission.start({version, mode: 'trigger', start: {node, items: [[]]}, failure: error})
      await errorWorkflows.start({id, mode: 'trigger', version, error, lastNodeExecuted: node})
    } catch (error) {
      this.warn('could not store its failure', error)
    }
  }

  warn(what: string, error: unknown): void {
    const {workflowId} = this.version
    this.parts.log.warn(`The trigger "${this.planned.node.name}" ${what}: ${this.secrets.mask(messageOf(error))}`, {
      workflowId,
    })
  }

  /** Says whether the trigger is still wanted afterwards. */
  async pause(ms: number): Promise<boolean> {
    await sleep(this.parts.clock, Math.max(0, ms), this.signal).catch(() => {})
    return !this.signal.aborted
  }

  /** Pauses for one second after the first failure, and twice as long after each further one. */
  backOff(failures: number): Promise<boolean> {
    return this.pause(Math.min(500 * 2 ** failures, MAX_BACKOFF_MS))
  }

  /** With a key, an insert whose outcome is unknown is safe to repeat. */
  private launchOf({items, key = randomUUID(), staticData, origin}: Emission): Launch {
    const node = this.planned.node.name
    const once = briefKey(`emit:${node}:${key}`, this.parts.clock)
    return {version: this.version, mode: 'trigger', start: {node, items}, key: once, staticData, origin}
  }
}
