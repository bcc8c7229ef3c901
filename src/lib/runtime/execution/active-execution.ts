import {setMaxListeners} from 'node:events'
import {setTimeout as sleep} from 'node:timers/promises'
import type {NodeSettings} from '../../config/nodes.js'
import type {
  Caller,
  ChildRequest,
  ChildResult,
  Credentials,
  ExecutionHost,
  Files,
  History,
  RunOutcome,
  Wake,
} from '../../engine/host.js'
import {runWorkflow} from '../../engine/loop.js'
import type {RunExecutionData} from '../../engine/run-object.js'
import type {Sandbox} from '../../expressions/sandbox.js'
import type {Scope} from '../../expressions/scope.js'
import type {CallerAddress, Claim, Origin, Relation} from '../../store/execution-row.js'
import type {StaticChange} from '../../store/queries/static-data.js'
import type {RunEncoder} from '../../store/run-codec.js'
import {type Deferred, MAX_TIMER_MS, type MaybePromise} from '../../support/async.js'
import {systemClock} from '../../support/clock.js'
import type {JsonObject} from '../../support/json.js'
import type {Logger} from '../../support/log.js'
import {Resources} from '../../support/resources.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {ExecutionMode, Item, NodeRun} from '../../workflow/items.js'
import {ChatCaller, RecordedCaller} from '../callers/chat-caller.js'
import {NO_CALLER, Relay} from '../callers/relay.js'
import {EvaluatedCredentials} from '../credentials/expressions.js'
import {Secrets} from '../credentials/secrets.js'
import {BinaryFiles} from '../data/files.js'
import {historyOf} from '../data/history.js'
import {NodeStaticData} from '../data/node-static-data.js'
import type {StaticDataTurns} from '../data/static-data-turns.js'
import {Journal} from '../observe/journal.js'
import {nodeEvent} from '../observe/live-events.js'
import type {Services} from '../services.js'
import {savesProgress, timeoutSeconds} from '../workflows/policy.js'
import type {Version} from '../workflows/versions.js'
import {Facts} from './facts.js'
import {Progress} from './progress.js'

const resources = new Resources()

/** A running row that this process owns, with its run object. */
export interface Assignment extends Claim {
  readonly mode: ExecutionMode
  readonly version: Version
  readonly run: RunExecutionData
  readonly encoder: RunEncoder
  readonly spentMs: number
  readonly origin?: Origin
  readonly caller?: CallerAddress
  readonly parent?: {readonly id: string; readonly relation: Relation}
  readonly wake?: Wake
  /** The parent, when it is running in this process and awaits this call. */
  readonly awaitedBy?: {readonly parent: ActiveExecution; readonly isOneOfMany: boolean}
}

/**
 * - `timeout`: it has run too long, and its owner ends it.
 * - `withdrawn`: the row is no longer this process's, because it was stopped or taken for lost.
 * - `abandoned`: the process is shutting down, and the last checkpoint stands.
 */
export type StopReason = 'timeout' | 'withdrawn' | 'abandoned'

/** What the executions of one process have in common. */
export interface Shared {
  readonly staticDataTurns: StaticDataTurns
  startChild(parent: ActiveExecution, request: ChildRequest): Promise<ChildResult>
}

/** One execution while this process holds it: the engine's host. */
export class ActiveExecution implements ExecutionHost {
  readonly clock = systemClock
  readonly resources = resources
  readonly execution: Facts
  readonly relay: Relay | undefined
  readonly progress: Progress
  stopReason: StopReason | undefined
  /** Whether an awaited child may be alive elsewhere, or have left a result, when this execution ends. */
  mayHaveChildren: boolean
  /** The results that children left while this execution waited for them. */
  childResults: Map<string, ChildResult> | undefined
  /** Set once somebody watches this execution. */
  journal: Journal | undefined
  private readonly startedAt = performance.now()
  private recordedCaller: Caller | undefined
  private child: ActiveExecution | undefined
  private leaveLoop: Omit<Deferred<RunOutcome>, 'promise'> | undefined
  private controller: AbortController | undefined
  private watchedCredentials: Credentials | undefined
  private secrets: Secrets | undefined
  private scope: Scope | undefined
  private nodeStaticData: NodeStaticData | undefined
  /** As it was before the node that is using static data, which may have to run again. */
  private customDataBefore: Record<string, string> = {}
  /** Whether the running node has reached the outside world, so that it cannot be run again. */
  private hasCalledOut = false
  private savesAfterNode = false

  constructor(
    readonly assignment: Assignment,
    private readonly services: Services,
    private readonly shared: Shared,
  ) {
    const {id, mode, version, caller, awaitedBy, wake} = assignment
    const {messages, files, settings} = services
    this.execution = new Facts(id, mode, version, services)
    this.progress = new Progress(assignment, assignment.encoder, services.database)
    this.relay = caller && new Relay(caller, messages, files, settings.http.maxResponseBytes)
    this.mayHaveChildren = wake !== undefined
    if (assignment.origin?.isRecorded) this.watch()
    if (awaitedBy) {
      awaitedBy.parent.child = this
      if (awaitedBy.parent.stopReason) this.stopWith(awaitedBy.parent.stopReason)
    }
  }

  /** Runs the loop until it ends or the execution is stopped; a node that ignores the stop is not waited for. */
  async run(): Promise<RunOutcome> {
    const {version, run, wake, spentMs} = this.assignment
    if (this.isStopped) return {status: 'canceled'}
    const seconds = timeoutSeconds(version.definition.settings, this.services.settings.executions)
    const timer = seconds && setTimeout(() => this.stop('timeout'), Math.min(seconds * 1000 - spentMs, MAX_TIMER_MS))
    try {
      return await new Promise((resolve, reject) => {
        this.leaveLoop = {resolve, reject}
        runWorkflow(version.plan, run, this, wake).then(resolve, reject)
      })
    } finally {
      this.leaveLoop = undefined
      this.nodeStaticData?.giveUpTurn()
      clearTimeout(timer)
    }
  }

  watch(): void {
    if (this.journal) return
    const {id, mode, run} = this.assignment
    this.journal = new Journal(id, run, this.services)
    this.recordedCaller =
      mode === 'chat' && !this.relay ? new ChatCaller(this.journal, run) : new RecordedCaller(this.journal, this.caller)
  }

  stop(reason: StopReason): void {
    if (this.stopReason) return
    this.stopReason = reason
    this.leaveLoop?.resolve({status: 'canceled'})
    this.child?.stopWith(reason)
    this.controller?.abort(stopped())
  }

  private stopWith(parentsReason: StopReason): void {
    this.stop(parentsReason === 'timeout' ? 'withdrawn' : parentsReason)
  }

  /** How long this process has held it. */
  get elapsedMs(): number {
    return performance.now() - this.startedAt
  }

  get isStopped(): boolean {
    return this.stopReason !== undefined
  }

  get signal(): AbortSignal {
    if (!this.controller) {
      this.controller = new AbortController()
      setMaxListeners(0, this.controller.signal)
      if (this.isStopped) this.controller.abort(stopped())
    }
    return this.controller.signal
  }

  get settings(): NodeSettings {
    return this.services.settings.nodes
  }

  get sandbox(): Sandbox {
    return this.services.sandbox
  }

  get credentials(): Credentials {
    this.secrets ??= new Secrets()
    this.watchedCredentials ??= this.secrets.watch(
      new EvaluatedCredentials(this.services.credentials, this.sandbox, () => this.scope as Scope),
    )
    return this.watchedCredentials
  }

  get caller(): Caller {
    return this.recordedCaller ?? this.relay ?? NO_CALLER
  }

  get log(): Logger {
    return this.services.log
  }

  /** A child's files belong to its parent, which may be handed them after the child's row is gone. */
  get files(): Files {
    return this.assignment.awaitedBy?.parent.files ?? new BinaryFiles(this.services.fileStore, this.assignment.id)
  }

  get history(): History {
    return historyOf(this.execution.workflowId, this.services.database, () => this.checkpoint())
  }

  checkpoint(): Promise<void> {
    return this.saveBeforeEffect(undefined)
  }

  nodeStarted(scope: Scope): void {
    this.scope = scope
  }

  nodeFinished({name}: WorkflowNode, nodeRun: NodeRun): MaybePromise<void> {
    this.secrets?.maskRun(nodeRun)
    this.progress.isUnsaved = true
    const {version, run} = this.assignment
    if (this.journal && nodeRun.executionStatus !== 'waiting') {
      this.journal.add(nodeEvent(name, run.resultData.runData[name]?.lastIndexOf(nodeRun) ?? 0, nodeRun))
    }
    const isDue = this.savesAfterNode || savesProgress(version.definition.settings, this.services.settings.executions)
    this.savesAfterNode = false
    // After the last node, the save that ends the execution follows anyway.
    if (isDue && run.executionData.nodeExecutionStack.length > 0) return this.save(undefined)
  }

  /** The length is fixed at the start, so a clock that steps meanwhile changes nothing. */
  async sleepUntil(time: number): Promise<void> {
    const end = performance.now() + time - Date.now()
    await this.saveBeforeEffect(Math.ceil(time))
    // A timer may fire a moment early.
    while (performance.now() < end) await sleep(end - performance.now(), undefined, {signal: this.signal})
  }

  async staticData(): Promise<JsonObject> {
    const {assignment, execution, services, shared} = this
    // A node that left no run is followed by no save.
    if (this.progress.carriesStaticData) await this.save(undefined)
    // Nobody would end a turn that was taken after the loop has been left.
    if (this.isStopped) throw stopped()
    this.nodeStaticData ??= new NodeStaticData(execution.workflowId, services.database, shared.staticDataTurns)
    if (!this.nodeStaticData.isInUse) this.customDataBefore = {...assignment.run.resultData.metadata}
    return this.nodeStaticData.load(!this.hasCalledOut && !assignment.origin?.isTrial)
  }

  settleStaticData(items: readonly Item[] | undefined): MaybePromise<boolean> {
    const {nodeStaticData: data, hasCalledOut} = this
    this.hasCalledOut = false
    // A trial saves none of its changes, so all its nodes share one view.
    if (!data?.isInUse || this.assignment.origin?.isTrial) return true
    const change = data.takeChange()
    if (change && !hasCalledOut) return this.commitNode(items, change, data)
    if (change) this.progress.carry(change)
    data.giveUpTurn()
    return true
  }

  runChild(request: ChildRequest): Promise<ChildResult> {
    return this.shared.startChild(this, request)
  }

  private async commitNode(
    items: readonly Item[] | undefined,
    change: StaticChange,
    data: NodeStaticData,
  ): Promise<boolean> {
    const result: Wake = items ? {kind: 'items', items} : {kind: 'runAgain'}
    const outcome = await this.whileHeld(this.progress.saveNodeResult(result, change))
    if (outcome === 'conflict') this.assignment.run.resultData.metadata = this.customDataBefore
    if (outcome === 'conflict' && !this.isStopped) await data.untilNextTry()
    else data.giveUpTurn()
    return outcome === true
  }

  /** The ancestors that await this execution are saved with it, so that after a crash they all show where they stood. */
  private async saveBeforeEffect(sleepsTill: number | undefined): Promise<void> {
    const saves: Promise<void>[] = []
    this.nodeStaticData?.giveUpTurn()
    for (let each: ActiveExecution | undefined = this; each; each = each.assignment.awaitedBy?.parent) {
      each.hasCalledOut = each.savesAfterNode = true
      if (each === this || each.progress.isUnsaved) saves.push(each.save(each === this ? sleepsTill : undefined))
    }
    await Promise.all(saves)
    if (this.isStopped) throw stopped()
  }

  private async save(sleepsTill: number | undefined): Promise<void> {
    if (!this.isStopped) await this.whileHeld(this.progress.save(sleepsTill))
  }

  /** Stops the execution if a save finds that its claim is gone, or fails. */
  private async whileHeld<T>(saving: Promise<T | false>): Promise<T | false> {
    const outcome = await saving.catch((fault) => {
      // Later saves would build on this one, so no node may go on from its failure.
      this.leaveLoop?.reject(fault)
      return false as const
    })
    if (outcome === false) this.stop('withdrawn')
    return outcome
  }
}

export function stopped(): Error {
  return new Error('The execution was stopped')
}
