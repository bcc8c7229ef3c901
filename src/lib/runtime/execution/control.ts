import type {IncomingHttpHeaders} from 'node:http'
import {setTimeout as sleep} from 'node:timers/promises'
import type {ExecutionSettings} from '../../config/executions.js'
import type {Database} from '../../store/database.js'
import {type ExecutionRow, isFinal, type Origin} from '../../store/execution-row.js'
import type {Admitted} from '../../store/queries/admission.js'
import {find} from '../../store/queries/executions.js'
import {removeExecutions} from '../../store/queries/pruning.js'
import {findWorkflow} from '../../store/queries/workflows.js'
import {parseOrUndefined} from '../../store/sql.js'
import type {Clock} from '../../support/clock.js'
import {BatonError, found} from '../../support/errors.js'
import type {JsonObject} from '../../support/json.js'
import type {Admission} from '../admission/admission.js'
import {lastingKey} from '../admission/launch.js'
import {chatStartOf, evaluationStartOf, startOf} from '../admission/starts.js'
import {type ExecutionSearch, findExecutions} from '../data/stored-runs/search.js'
import type {StoredRuns} from '../data/stored-runs/stored-runs.js'
import type {Pauses} from '../waits/pauses.js'
import type {Deployment, Revision} from '../workflows/deployment.js'
import {startsOnlyByHand} from '../workflows/publishing.js'
import type {Version, Versions} from '../workflows/versions.js'
import type {Endings} from './endings.js'

const STOP_BATCH = 500
const MAX_POLL_MS = 250

export interface RunRequest {
  readonly mode: 'production' | 'manual' | 'chat' | 'evaluation' | 'cli'
  readonly input?: readonly JsonObject[]
  readonly priority?: number
  /** A second request with the same key finds the first one's execution. */
  readonly key?: string
  /** Saves the execution whatever the save settings say, for someone who will read its result. */
  readonly keep?: boolean
  /** Of the call that asks for it, which may name a trace. */
  readonly headers?: IncomingHttpHeaders
}

export interface RetryOptions {
  /** By default, that of the newest attempt. */
  readonly version?: 'draft' | 'published'
  readonly keep?: boolean
  /** Refuses an execution that has been retried before, where otherwise its newest attempt is continued. */
  readonly once?: boolean
}

export interface ControlParts {
  readonly settings: ExecutionSettings
  readonly clock: Clock
  readonly database: Database
  readonly storedRuns: StoredRuns
  readonly deployment: Deployment
  readonly versions: Versions
  readonly admission: Admission
  readonly endings: Endings
  readonly pauses: Pauses
}

/** What an operator does to executions: start, stop, resume, retry and delete them. */
export class ExecutionControl {
  constructor(private readonly parts: ControlParts) {}

  async find(id: string): Promise<ExecutionRow> {
    return found(await this.parts.database.read(() => find(id)), 'execution', id)
  }

  run(workflowId: string, {mode, input = [{}], priority, key, keep, headers}: RunRequest): Promise<Admitted> {
    const {deployment, admission, settings, clock} = this.parts
    return deployment.attempt(async (revision) => {
      const version = await this.versionToRun(workflowId, mode === 'production', revision)
      const isByHand = mode === 'manual'
      const isChat = mode === 'chat'
      const dataset = mode === 'evaluation' ? evaluationStartOf(version, input) : undefined
      const start = dataset ?? (isChat ? chatStartOf(version, input) : startOf(version, input, isByHand))
      return admission.start({
        version,
        priority,
        headers,
        revision,
        mode: mode === 'production' ? 'trigger' : mode,
        start: {...start, pinData: isByHand ? version.definition.pinData : undefined},
        origin: {isTrial: mode !== 'production' || undefined, keep: keep || undefined, isRecorded: isChat || undefined},
        key: key === undefined ? undefined : lastingKey(`run:${key}`, settings, clock),
      })
    })
  }

  /** Cancels an execution in whatever state it is, with all that it awaits. */
  async stop(id: string): Promise<void> {
    if (await this.cancel(await this.find(id))) return
    const {status} = await this.find(id)
    throw new BatonError('conflict', 'already-ended', `Execution ${id} has already ended (${status}).`)
  }

  /** Gives how many were stopped. Executions that start meanwhile are left alone. */
  async stopMany(filter: ExecutionSearch): Promise<number> {
    let stopped = 0
    for (let before: string | undefined; ; ) {
      const {rows, next} = await findExecutions({...filter, before}, STOP_BATCH, this.parts)
      stopped += (await Promise.all(rows.map((row) => this.cancel(row)))).filter(Boolean).length
      if (!next) return stopped
      before = next
    }
  }

  /** Wakes a waiting execution now. A Wait for a call gets `input` as if it had been called with it. */
  async resume(id: string, input: readonly JsonObject[] = [{}], keep = false, questionId?: string): Promise<void> {
    const row = await this.find(id)
    const refusal = (why: string): BatonError => new BatonError('conflict', 'not-waiting', `Execution ${id} ${why}.`)
    if (row.status !== 'waiting') throw refusal(`is not waiting (${row.status})`)
    if (row.waitFor === 'children') throw refusal('waits for its sub-workflows; resume those')
    const {pauses} = this.parts
    const wake = await pauses.wakeByInput(row, input, questionId)
    const origin = keep ? {...parseOrUndefined<Origin>(row.origin), keep} : undefined
    if (!(await pauses.wake({id, epoch: row.epoch, wake, origin}))) throw refusal('has just been resumed or stopped')
  }

  /** Continues a failed, crashed or stopped execution as a new one, from the node that did not finish. Gives its id. */
  async retry(id: string, {version: wanted, keep, once}: RetryOptions = {}): Promise<string> {
    const {status, workflowId, origin} = await this.find(id)
    if (!isFinal(status) || status === 'success') {
      throw new BatonError('conflict', 'not-retryable', `Execution ${id} has not failed (${status}).`)
    }
    const {database, deployment, versions, admission} = this.parts
    const draft = wanted === 'draft' ? await database.read(() => findWorkflow(workflowId)) : undefined
    const version =
      wanted === 'published'
        ? await this.versionToRun(workflowId, true, await deployment.refresh())
        : draft && (await versions.get(draft.versionId))
    const {isTrial, handlers} = parseOrUndefined<Origin>(origin) ?? {}
    return admission.retry(id, {isTrial, handlers, keep: keep || undefined}, {version, once})
  }

  /** One that has not ended is stopped first. */
  async delete(id: string): Promise<void> {
    await this.cancel(await this.find(id))
    await this.parts.database.write(() => removeExecutions([Number(id)], this.parts.clock.now()))
  }

  /** Resolves when the execution has ended or is waiting. */
  async untilAtRest(id: string, signal?: AbortSignal): Promise<void> {
    for (let pauseMs = 2; ; pauseMs = Math.min(2 * pauseMs, MAX_POLL_MS)) {
      const {status} = await this.find(id)
      if (status !== 'new' && status !== 'running') return
      await sleep(pauseMs, undefined, {signal})
    }
  }

  private async versionToRun(id: string, isProduction: boolean, revision: Revision): Promise<Version> {
    const {database, deployment, versions} = this.parts
    const published = isProduction && revision.publishedVersion(id)
    if (published) return published
    const stored = found(await database.read(() => findWorkflow(id)), 'workflow', id)
    if (stored.isArchived)
      throw new BatonError('conflict', 'archived', `Workflow "${stored.name}" (${id}) is archived.`)
    const draft = await versions.get(stored.versionId)
    if (!isProduction || startsOnlyByHand(draft)) return draft
    await deployment.confirm(revision)
    throw new BatonError('conflict', 'not-published', `Workflow "${stored.name}" (${id}) is not published.`)
  }

  /** The row may move on between reading and ending it, so this follows it until it has ended. */
  private async cancel(first: ExecutionRow): Promise<boolean> {
    const error = {name: 'ManualExecutionCancelledError', message: 'The execution was stopped'}
    let row: ExecutionRow | undefined = first
    while (row && !isFinal(row.status)) {
      if (await this.parts.endings.endFromOutside(row, 'canceled', error)) return true
      row = await this.parts.database.read(() => find(first.id))
    }
    return false
  }
}
