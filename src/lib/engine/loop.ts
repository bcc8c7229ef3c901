import {setImmediate as nextTurn} from 'node:timers/promises'
import type {Scope} from '../expressions/scope.js'
import type {MaybePromise} from '../support/async.js'
import type {WorkflowNode} from '../workflow/definition.js'
import type {NodeRun, RunError} from '../workflow/items.js'
import {chatPromptOf} from './chat.js'
import {NodeOperationError, toRunError} from './errors.js'
import type {ExecutionHost, Pause, RunOutcome, Wake} from './host.js'
import {isSkippedInLegacyOrder} from './legacy-order.js'
import {pairWithSelf} from './lineage.js'
import type {NodeResult} from './node-type.js'
import type {PlannedNode, WorkflowPlan} from './plan.js'
import {type Attempt, Recorder} from './recorder.js'
import {type NodeTurn, runNode} from './run-node.js'
import type {RunExecutionData, StackEntry} from './run-object.js'
import {dropUnfinishedRun, pinnedItems} from './run-state.js'
import {Scheduler} from './scheduler.js'
import {type Loop, type NotedRun, type SubNodeCall, SubNodes} from './sub-nodes.js'

/** How long the loop may keep the event loop to itself, and so hold up heartbeats and stops. */
const MAX_BUSY_MS = 5
const NO_LIMIT = '3000-01-01T00:00:00.000Z'

const UNREAD: Wake = {kind: 'reply', reply: {kind: 'delivery', isRead: false}}
const SKIPPED: NodeResult = {outputs: [], leavesNoRun: true}

/** Runs an execution from wherever it stands until it ends or pauses. A failed workflow is an outcome, not an exception. */
export function runLoop(
  plan: WorkflowPlan,
  run: RunExecutionData,
  host: ExecutionHost,
  wake?: Wake,
): Promise<RunOutcome> {
  return new NodeLoop(plan, run, host, wake).start()
}

class NodeLoop implements Loop {
  private readonly scheduler: Scheduler
  private readonly recorder: Recorder

  constructor(
    private readonly plan: WorkflowPlan,
    private readonly run: RunExecutionData,
    private readonly host: ExecutionHost,
    /** Applies to the first node only. */
    private wake: Wake | undefined,
  ) {
    // A node whose message nobody has read still puts out what it would have.
    if (wake?.kind === 'passThrough' && chatPromptOf(run)?.awaits === 'delivery') this.wake = UNREAD
    if (wake) dropUnfinishedRun(run)
    this.scheduler = new Scheduler(plan, run)
    this.recorder = new Recorder(run, host)
  }

  start(): Promise<RunOutcome> {
    const refusal = this.findUnfinishedNode()
    return refusal ? Promise.resolve(this.fail(refusal)) : this.loop()
  }

  subNodeOf(root: StackEntry, name: string): PlannedNode {
    return this.scheduler.subNodeOf(root, name)
  }

  recordSubNode(root: StackEntry, node: string, noted: NotedRun): boolean {
    return this.recorder.recordSubNode(root, node, noted)
  }

  async runSubNode(root: StackEntry, call: SubNodeCall, key: string): Promise<RunOutcome | undefined> {
    this.scheduler.call(root, call, key)
    const outcome = await this.loop(root)
    this.host.nodeStarted?.(this.turnOf(root).scope)
    return this.scheduler.next() === root && !this.host.isStopped ? undefined : outcome
  }

  /** Gives each node that is due its turn, until none is left or the next is `root`. */
  private async loop(root?: StackEntry): Promise<RunOutcome> {
    const {scheduler, host} = this
    let busySince = performance.now()
    let lastError: RunError | undefined
    for (let entry = scheduler.next(); entry && entry !== root && !host.isStopped; entry = scheduler.next()) {
      const turn = this.turnOf(entry)
      const startTime = host.clock.now()

      const pending = this.attempt(turn)
      const attempt = pending instanceof Promise ? await pending : pending
      const subNodesRunning = turn.subNodes.untilIdle
      if (subNodesRunning) await subNodesRunning
      if (host.isStopped) break
      if (turn.subNodes.waitingFor) return {status: 'waiting', pause: turn.subNodes.waitingFor}
      const settled = host.settleStaticData(attempt.error ? undefined : attempt.outputs[0])
      if (settled !== true && !(await settled)) continue
      lastError = entry.subNode?.isAwaited ? undefined : attempt.error

      const nodeRun = this.recorder.record(turn, attempt, startTime)
      const outcome = this.moveOn(turn, attempt, nodeRun)
      const saving = host.nodeFinished(turn.scope, nodeRun, scheduler.next() !== entry)
      if (saving) await saving
      if (outcome && !host.isStopped) return outcome

      if (performance.now() - busySince >= MAX_BUSY_MS) {
        await nextTurn()
        busySince = performance.now()
      }
    }
    if (host.isStopped) return {status: 'canceled'}
    // As in n8n, a failure that the workflow would have gone on from still counts when no node runs after it.
    return lastError ? this.fail(lastError) : {status: 'success'}
  }

  /** Nothing runs if a node on the way lacks what it needs. */
  private findUnfinishedNode(): RunError | undefined {
    const start = this.scheduler.next()
    if (!start || !this.recorder.isEmpty) return undefined
    const issue = this.plan.issuesFrom(start.node).find(({node}) => !pinnedItems(this.run, node.name))
    if (!issue) return undefined
    return this.errorOf(new NodeOperationError(`Node "${issue.node.name}" is not ready: ${issue.message}`), issue.node)
  }

  private turnOf(entry: StackEntry): NodeTurn {
    const planned = this.scheduler.plannedNode(entry.node)
    const {runData, metadata} = this.run.resultData
    const scope: Scope = {
      execution: this.host.execution,
      workflow: this.plan.definition,
      node: planned.node,
      runIndex: runData[entry.node]?.length ?? 0,
      inputs: this.scheduler.seenBy(entry).map((items, input) => items && pairWithSelf(items, input)),
      source: entry.source?.main ?? [],
      toolCall: entry.subNode?.toolCall,
      runData,
      contextData: this.run.executionData.contextData,
      customData: metadata,
      parametersOf: this.plan.parametersOf,
    }
    return {entry, planned, scope, subNodes: new SubNodes(entry, runData, this), failedTries: [], lastTry: undefined}
  }

  private attempt(turn: NodeTurn): MaybePromise<Attempt> {
    const failure = (error: unknown): Attempt => ({outputs: [], error: this.errorOf(error, this.culprit(error, turn))})
    try {
      const result = this.produce(turn)
      return result instanceof Promise ? result.catch(failure) : result
    } catch (error) {
      return failure(error)
    }
  }

  private produce(turn: NodeTurn): MaybePromise<NodeResult> {
    const {planned, scope} = turn
    const {wake} = this
    this.wake = undefined
    if (wake?.kind === 'items') return {outputs: [wake.items]}
    // A tool's input holds what the model wrote, which must not pass for the answer that nobody gave in time.
    if (wake?.kind === 'passThrough' && scope.toolCall) return {outputs: [[]]}
    if (wake?.kind === 'passThrough' || planned.node.disabled) return {outputs: [scope.inputs[0] ?? []]}
    const pinned = pinnedItems(this.run, planned.node.name)
    if (pinned) return {outputs: [pinned]}
    if (this.plan.isLegacyOrder && isSkippedInLegacyOrder(this.plan.graph, scope)) return SKIPPED
    this.host.nodeStarted?.(scope)
    return runNode(wake?.kind === 'reply' ? {...turn, reply: wake.reply} : turn, this.run, this.host)
  }

  /** Hands the node's outputs on, or gives the outcome with which the execution leaves the loop. */
  private moveOn({entry, planned, scope}: NodeTurn, attempt: Attempt, nodeRun?: NodeRun): RunOutcome | undefined {
    const {scheduler} = this
    if (nodeRun?.error && !nodeRun.data) return this.fail(nodeRun.error)
    if (attempt.pause) return this.pause(attempt.pause)
    try {
      if (entry.subNode?.isAwaited) scheduler.answerRoot()
      else if (nodeRun) scheduler.advance(planned, scope.runIndex, nodeRun.data?.main ?? [])
      else scheduler.skip()
      if (attempt.next) scheduler.call(entry, attempt.next)
      return undefined
    } catch (error) {
      return this.fail(this.errorOf(error))
    }
  }

  /** A root's failure may name one of the nodes beneath it as its cause. */
  private culprit(thrown: unknown, {planned: {node}}: NodeTurn): WorkflowNode {
    const {name = ''} = (thrown as Partial<RunError> | undefined)?.node ?? {}
    return (this.plan.graph.allBeneath(node.name).has(name) && this.plan.nodes.get(name)?.node) || node
  }

  private errorOf(thrown: unknown, node?: WorkflowNode): RunError {
    return toRunError(thrown, node, this.host.clock.now())
  }

  private fail(error: RunError): RunOutcome {
    this.run.resultData.error = error
    return {status: 'error', error}
  }

  private pause(pause: Pause): RunOutcome {
    this.run.waitTill = pause.till === undefined ? NO_LIMIT : new Date(pause.till).toISOString()
    return {status: 'waiting', pause}
  }
}
