import {setTimeout as sleep} from 'node:timers/promises'
import type {Wake} from '../../engine/host.js'
import type {PlannedNode} from '../../engine/plan.js'
import {createRunExecutionData} from '../../engine/run-object.js'
import {type ExecutionRow, isFinal, type Origin} from '../../store/execution-row.js'
import {type ExecutionFilter, find, list} from '../../store/queries/executions.js'
import {removeExecutions} from '../../store/queries/pruning.js'
import {findWorkflow} from '../../store/queries/workflows.js'
import {parseOrUndefined} from '../../store/sql.js'
import {BatonError} from '../../support/errors.js'
import type {JsonObject} from '../../support/json.js'
import type {Admission} from '../admission/admission.js'
import {queuedAs} from '../admission/launch.js'
import {chatStartOf, startOf} from '../admission/starts.js'
import type {Services} from '../services.js'
import type {Revision} from '../workflows/deployment.js'
import {PRIORITY} from '../workflows/policy.js'
import {startsOnlyByHand} from '../workflows/publishing.js'
import type {Version} from '../workflows/versions.js'
import {endFromOutside} from './endings.js'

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
}

/** What an operator does to executions: start, stop, resume, retry and delete them. */
export class ExecutionControl {
  constructor(
    private readonly services: Services,
    private readonly runner: Admission,
  ) {}

  async find(id: string): Promise<ExecutionRow> {
    return (await this.services.database.read(() => find(id))) ?? missing(id)
  }

  /** The node that is running or waiting, or that failed. */
  async position({id, versionId}: ExecutionRow): Promise<PlannedNode | undefined> {
    const {storedRuns, versions} = this.services
    const {node = ''} = ((await storedRuns.read('position', id)) ?? missing(id)).result
    return (await versions.get(versionId)).plan.nodes.get(node)
  }

  run(workflowId: string, request: RunRequest): Promise<{id: string; isRepeat: boolean}> {
    const {mode, input = [{}], priority, key, keep} = request
    const {deployment, settings} = this.services
    return deployment.attempt(async (snapshot) => {
      const version = await this.versionToRun(workflowId, mode === 'production', snapshot)
      if (version === 'stale') return version
      version.assertRunnable()
      const isByHand = mode === 'manual'
      const isChat = mode === 'chat'
      const start = {
        ...(isChat ? chatStartOf(version, input) : startOf(version, input, isByHand)),
        pinData: isByHand ? version.definition.pinData : undefined,
      }
      const expiresAt = Math.min(Date.now() + settings.executions.pruning.keyMaxAgeMs, Number.MAX_SAFE_INTEGER)
      return this.runner.start({
        version,
        priority,
        revision: snapshot.revision,
        mode: mode === 'production' ? 'trigger' : mode,
        run: createRunExecutionData(start),
        origin: {isTrial: mode !== 'production' || undefined, keep: keep || undefined, isRecorded: isChat || undefined},
        key: key === undefined ? undefined : {name: `run:${key}`, expiresAt: Math.round(expiresAt)},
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
  async stopMany(filter: ExecutionFilter): Promise<number> {
    let stopped = 0
    for (let before: string | undefined; ; ) {
      const rows = await this.services.database.read(() => list({...filter, before}, STOP_BATCH))
      stopped += (await Promise.all(rows.map((row) => this.cancel(row)))).filter(Boolean).length
      if (rows.length < STOP_BATCH) return stopped
      before = rows.at(-1)?.id
    }
  }

  /** Wakes a waiting execution now. A Wait for a call gets `input` as if it had been called with it. */
  async resume(id: string, input: readonly JsonObject[] = [{}], keep = false): Promise<void> {
    const row = await this.find(id)
    const refusal = (why: string): BatonError => new BatonError('conflict', 'not-waiting', `Execution ${id} ${why}.`)
    if (row.status !== 'waiting') throw refusal(`is not waiting (${row.status})`)
    if (row.waitFor === 'children') throw refusal('waits for its sub-workflows; resume those')
    const {node, type} = (row.waitFor === 'call' && (await this.position(row))) || {}
    const resumable = type?.resumable
    const wake: Wake =
      node && resumable
        ? {kind: 'items', items: input.map((json) => resumable.itemFor(node, json))}
        : {kind: 'passThrough'}
    const origin = keep ? {...parseOrUndefined<Origin>(row.origin), keep} : undefined
    if (!(await this.runner.wake({id, epoch: row.epoch, wake, origin})))
      throw refusal('has just been resumed or stopped')
  }

  /** Continues a failed, crashed or stopped execution as a new one, from the node that did not finish. Gives its id. */
  async retry(id: string, {withCurrentWorkflow = false, keep = false} = {}): Promise<string> {
    const {status, workflowId, versionId, origin} = await this.find(id)
    if (!isFinal(status) || status === 'success') {
      throw new BatonError('conflict', 'not-retryable', `Execution ${id} has not failed (${status}).`)
    }
    const {database, dispatcher, storedRuns, versions} = this.services
    const current = withCurrentWorkflow ? await database.read(() => findWorkflow(workflowId)) : undefined
    const version = await versions.get(current?.versionId ?? versionId)
    version.assertRunnable()
    this.runner.assertRoom()
    const {isTrial, handlers} = parseOrUndefined<Origin>(origin) ?? {}
    const execution = {
      workflowId,
      versionId: version.id,
      mode: 'retry',
      priority: PRIORITY.normal,
      at: Date.now(),
      origin: {isTrial, handlers, keep: keep || undefined},
      parent: {id, relation: 'retry'},
    } as const
    const nodes = [...version.plan.nodes.keys()]
    const {result: retryId} = (await storedRuns.read('retry', id, {execution, nodes})) ?? missing(id)
    dispatcher.dispatch(queuedAs(retryId, execution))
    return retryId
  }

  /** One that has not ended is stopped first. */
  async delete(id: string): Promise<void> {
    await this.cancel(await this.find(id))
    await this.services.database.write(() => removeExecutions([Number(id)], Date.now()))
  }

  /** Resolves when the execution has ended or is waiting. */
  async untilAtRest(id: string, signal?: AbortSignal): Promise<void> {
    for (let pauseMs = 2; ; pauseMs = Math.min(2 * pauseMs, MAX_POLL_MS)) {
      const {status} = await this.find(id)
      if (status !== 'new' && status !== 'running') return
      await sleep(pauseMs, undefined, {signal})
    }
  }

  private async versionToRun(id: string, isProduction: boolean, snapshot: Revision): Promise<Version | 'stale'> {
    const {database, deployment, versions} = this.services
    const published = isProduction && snapshot.publishedVersion(id)
    if (published) return published
    const stored = await database.read(() => findWorkflow(id))
    if (!stored) throw new BatonError('notFound', 'no-workflow', `There is no workflow ${id}.`)
    if (stored.isArchived)
      throw new BatonError('conflict', 'archived', `Workflow "${stored.name}" (${id}) is archived.`)
    const draft = await versions.get(stored.versionId)
    if (!isProduction || startsOnlyByHand(draft)) return draft
    if (await deployment.isStale(snapshot)) return 'stale'
    throw new BatonError('conflict', 'not-published', `Workflow "${stored.name}" (${id}) is not published.`)
  }

  /** The row may move on between reading and ending it, so this follows it until it has ended. */
  private async cancel(first: ExecutionRow): Promise<boolean> {
    const error = {name: 'ManualExecutionCancelledError', message: 'The execution was stopped', timestamp: Date.now()}
    let row: ExecutionRow | undefined = first
    while (row && !isFinal(row.status)) {
      if (await endFromOutside(row, 'canceled', error, this.services)) return true
      row = await this.services.database.read(() => find(first.id))
    }
    return false
  }
}

function missing(id: string): never {
  throw new BatonError('notFound', 'no-execution', `There is no execution ${id}.`)
}
