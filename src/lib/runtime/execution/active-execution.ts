import type {NodeSettings} from '../../config/nodes.js'
import type {Caller, ChildResult, ExecutionHost, Files, History, RunOutcome, TraceHeaders} from '../../engine/host.js'
import {runLoop} from '../../engine/loop.js'
import type {StackEntry} from '../../engine/run-object.js'
import type {Scope} from '../../expressions/scope.js'
import {secretsSentIn} from '../../outbound/sent-secrets.js'
import type {MaybePromise} from '../../support/async.js'
import {sleep} from '../../support/clock.js'
import type {JsonObject} from '../../support/json.js'
import type {Evidence} from '../../workflow/evidence.js'
import type {Item, NodeRun} from '../../workflow/items.js'
import type {Assignment} from '../admission/launch.js'
import {ChatCaller, ObservedCaller} from '../callers/observed-callers.js'
import {NO_CALLER, Relay} from '../callers/relay.js'
import {maskedEvidence} from '../credentials/masked-evidence.js'
import type {Vault} from '../credentials/vault.js'
import {BinaryFiles} from '../data/files.js'
import {historyOf} from '../data/history.js'
import type {StaticDataTurns} from '../data/static-data-turns.js'
import {combine, type Observed, type Observer} from '../observe/events.js'
import {Journal, type JournalParts} from '../observe/journal.js'
import type {TracedTurn} from '../observe/traces/traced-turn.js'
import type {Tracing} from '../observe/traces/tracing.js'
import type {Slots} from '../worker/slots.js'
import {savesProgress, timeoutSeconds} from '../workflows/settings.js'
import {type ChildCall, Effects} from './effects.js'
import {type EnvironmentParts, NodeEnvironment} from './node-environment.js'
import {NodeStaticData} from './node-static-data.js'
import {Progress} from './progress.js'
import {SavingCaller} from './saving-caller.js'
import {Stop} from './stop.js'

/** With more items no node is brief. It might exhaust the heap, and take an uncommitted result with it. */
const MAX_ITEMS_AHEAD = 100

/** What the executions of one process have in common. */
export interface ExecutionParts extends JournalParts {
  readonly environment: EnvironmentParts
  readonly observe: Observer | undefined
  readonly tracing: Tracing | undefined
  readonly vault: Vault
  readonly staticDataTurns: StaticDataTurns
  readonly slots: Pick<Slots, 'noteWait'>
  startChild(parent: ActiveExecution, call: ChildCall): Promise<ChildResult>
}

/** The parent of an execution, when it is running in this process and awaits it. */
export interface AwaitedBy {
  readonly parent: ActiveExecution
  readonly isOneOfMany: boolean
}

/** One execution while this process holds it. It is the engine's host, and hands each request to the part that serves it. */
export class ActiveExecution extends NodeEnvironment implements ExecutionHost {
  readonly stop: Stop
  readonly progress: Progress
  readonly effects: Effects
  readonly relay: Relay | undefined
  readonly trace: TracedTurn | undefined
  private readonly nodeStaticData: NodeStaticData
  private readonly startedAt: number
  private observer: Observer | undefined
  private watchedCaller: Caller | undefined
  private scope: Scope | undefined
  private unfinishedChildren = 0

  constructor(
    readonly assignment: Assignment,
    private readonly shared: ExecutionParts,
    readonly awaitedBy?: AwaitedBy,
  ) {
    super(shared.environment, assignment)
    const {database, clock, settings, fileStore} = shared.environment
    const stop = new Stop(awaitedBy?.parent.stop)
    const progress = new Progress(assignment, database, stop)
    const staticData = new NodeStaticData({assignment, database, clock, turns: shared.staticDataTurns, progress, stop})
    this.stop = stop
    this.progress = progress
    this.nodeStaticData = staticData
    this.effects = new Effects({
      assignment,
      database,
      progress,
      stop,
      staticData,
      secrets: this.secrets,
      vault: shared.vault,
      parent: awaitedBy?.parent.effects,
      noteWait: () => shared.slots.noteWait(this.root.execution.workflowId),
      startChild: (call) => this.startChild(call),
    })
    const {caller} = assignment
    this.relay =
      caller && new Relay(caller, shared.messages, new BinaryFiles(fileStore), settings.http.maxResponseBytes)
    this.startedAt = clock.monotonic()
    this.trace = shared.tracing?.follow(assignment)
    this.observer = this.trace ? combine(shared.observe, this.trace.observe) : shared.observe
    if (assignment.origin?.isRecorded) this.watch()
  }

  /** Runs the loop until it ends, pauses, times out or is stopped. */
  async run(): Promise<RunOutcome> {
    const {version, run, wake, spentMs, firstAttempt} = this.assignment
    if (wake || firstAttempt) await this.effects.load()
    const seconds = timeoutSeconds(version.definition.settings, this.parts.settings.executions)
    const cancelTimeout = seconds && this.clock.after(seconds * 1000 - spentMs, () => this.stop.request('timeout'))
    try {
      return await this.stop.race(() => runLoop(version.plan, run, this, wake))
    } finally {
      this.effects.close()
      this.nodeStaticData.giveUpTurn()
      if (cancelTimeout) cancelTimeout()
    }
  }

  /** Adds a journal to this execution's observers, so that live events cost nothing until somebody asks for them. */
  watch(): void {
    if (this.watchedCaller) return
    const {id, mode, run, version} = this.assignment
    const observe = combine(this.observer, new Journal(id, run, this.shared).observe) as Observer
    this.observer = observe
    this.watchedCaller =
      mode === 'chat' && !this.relay
        ? new ChatCaller(version.definition, run, observe, this.clock)
        : new ObservedCaller(this.relay ?? NO_CALLER, observe)
  }

  get observe(): Observer | undefined {
    return this.observer
  }

  get observed(): Observed {
    const {id, mode, version} = this.assignment
    return {executionId: id, workflowId: version.workflowId, mode}
  }

  /** The execution whose job this one runs in: itself, or the outermost that awaits it here. */
  get root(): ActiveExecution {
    return this.awaitedBy?.parent.root ?? this
  }

  /** How long this process has held it. */
  get elapsedMs(): number {
    return this.clock.monotonic() - this.startedAt
  }

  /** Whether a child that it awaits may not have ended. */
  get mayHaveChildren(): boolean {
    return this.unfinishedChildren > 0 || this.assignment.wake !== undefined
  }

  get isStopped(): boolean {
    return this.stop.reason !== undefined
  }

  get signal(): AbortSignal {
    return this.stop.signal
  }

  get settings(): NodeSettings {
    return this.parts.settings.nodes
  }

  get caller(): Caller {
    const caller = this.watchedCaller ?? this.relay
    if (!caller) return NO_CALLER
    return this.assignment.recovery ? new SavingCaller(caller, this.progress, this.stop) : caller
  }

  /** A child's files belong to its parent, which may be handed them after the child's row is gone. */
  override get files(): Files {
    return this.awaitedBy?.parent.files ?? super.files
  }

  get traceHeaders(): TraceHeaders | undefined {
    return this.trace?.headers
  }

  get history(): History {
    return historyOf(this.execution.workflowId, this.parts.database)
  }

  nodeStarted(scope: Scope): void {
    this.scope = scope
    void this.observer?.({type: 'node-started', scope})
    if (this.effects.hasBegunFor(scope)) this.nodeStaticData.noteCallOut()
  }

  nodeFinished(scope: Scope, nodeRun: NodeRun | undefined, isDone: boolean): MaybePromise<void> {
    const {version, run} = this.assignment
    const {progress} = this
    const hasCalledOut = this.effects.nodeFinished(scope, isDone)
    progress.noteNodeRun()
    if (nodeRun) this.publish(scope.node.name, scope.runIndex, nodeRun)
    // After the last node, the save that ends the execution follows anyway.
    const [next] = run.executionData.nodeExecutionStack
    if (!next) return
    if (savesProgress(version.definition.settings, this.parts.settings.executions)) return progress.save()
    const isOwed = hasCalledOut || progress.isOwed
    if (!isOwed && !progress.isSaving) return
    if (!isDone || !this.mayRunAhead(next)) return progress.saveSoon()
    if (isOwed) progress.saveShortly()
  }

  subNodeRan(node: string, runIndex: number, nodeRun: NodeRun): void {
    this.progress.noteNodeRun()
    this.publish(node, runIndex, nodeRun)
  }

  maskEvidence(evidence: Evidence, scope: Scope): Evidence {
    // A node that used a request helper may quote the answer in its error, which is masked when its run is published.
    if (evidence.request) this.secrets.add(secretsSentIn(evidence.request))
    return maskedEvidence(evidence, scope, (more) => this.secrets.maskerWith(more))
  }

  /** The length is fixed at the start, so a clock that steps meanwhile changes nothing. */
  async sleepUntil(time: number): Promise<void> {
    const {clock} = this
    const end = clock.monotonic() + time - clock.now()
    await this.effects.beforeWaiting(Math.ceil(time))
    // A timer may fire a moment early.
    while (clock.monotonic() < end) await sleep(clock, end - clock.monotonic(), this.signal)
  }

  staticData(): Promise<JsonObject> {
    return this.nodeStaticData.load()
  }

  settleStaticData(items: readonly Item[] | undefined): MaybePromise<boolean> {
    return this.nodeStaticData.settle(items)
  }

  protected scopeFor(): Scope {
    return this.scope as Scope
  }

  /**
   * Whether a node may start before the result of an effect is committed. The response of the very last node then
   * waits for the commit that ends the execution, except under recovery: one that was lost after that would stay lost.
   */
  private mayRunAhead({node, data}: StackEntry): boolean {
    const {version, run, recovery} = this.assignment
    const {type, edges} = version.plan.nodes.get(node) ?? {}
    if ((data.main[0]?.length ?? 0) > MAX_ITEMS_AHEAD) return false
    if (!type?.onlyResponds) return type?.isBrief === true
    const {nodeExecutionStack, waitingExecution} = run.executionData
    const isLast = edges?.length === 0 && nodeExecutionStack.length === 1 && Object.keys(waitingExecution).length === 0
    return isLast && !recovery && !this.watchedCaller && this.relay?.holdResponse() === true
  }

  private publish(node: string, runIndex: number, run: NodeRun): void {
    this.secrets.maskRun(run)
    void this.observer?.({type: 'node', ...this.observed, node, runIndex, run})
  }

  private async startChild(call: ChildCall): Promise<ChildResult> {
    this.unfinishedChildren++
    const result = await this.shared.startChild(this, call)
    if (result.status === 'success' || result.status === 'started') this.unfinishedChildren--
    return result
  }
}
