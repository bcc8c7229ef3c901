import {setImmediate as nextTurn} from 'node:timers/promises'
import type {Scope} from '../expressions/scope.js'
import type {MaybePromise} from '../support/async.js'
import type {WorkflowNode} from '../workflow/definition.js'
import type {Item, ItemsByPort, NodeRun, RunError, Source, ToolCall} from '../workflow/items.js'
import {chatPromptOf} from './chat.js'
import {NodeOperationError, toRunError} from './errors.js'
import type {ExecutionHost, Pause, RunOutcome, Wake} from './host.js'
import {isSkippedInLegacyOrder} from './legacy-order.js'
import {pairWithSelf} from './lineage.js'
import type {NodeResult} from './node-type.js'
import {finishOutputs, routeErrors, subNodeOutput, toolInput} from './outputs.js'
import type {PlannedNode, WorkflowPlan} from './plan.js'
import {reviseEarlierOutput} from './revisions.js'
import {type NodeTurn, runNode} from './run-node.js'
import type {RunExecutionData, StackEntry} from './run-object.js'
import {dropUnfinishedRun, nextExecutionIndex} from './run-state.js'
import {Scheduler} from './scheduler.js'
import {type Loop, type NotedRun, type SubNodeCall, SubNodes} from './sub-nodes.js'

/** How long the loop may keep the event loop to itself, and so hold up heartbeats and stops. */
const MAX_BUSY_MS = 5
const NO_LIMIT = '3000-01-01T00:00:00.000Z'

const UNREAD: Wake = {kind: 'reply', reply: {kind: 'delivery', isRead: false}}
const SKIPPED: NodeResult = {outputs: [], leavesNoRun: true}

/** What came of giving a node its turn. */
type Attempt = NodeResult & {readonly error?: RunError}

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
  private executionIndex: number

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
    this.executionIndex = nextExecutionIndex(run)
  }

  start(): Promise<RunOutcome> {
    const refusal = this.findUnfinishedNode()
    return refusal ? Promise.resolve(this.fail(refusal)) : this.loop()
  }

  subNodeOf(root: StackEntry, name: string): PlannedNode {
    return this.scheduler.subNodeOf(root, name)
  }

  recordSubNode(root: StackEntry, node: string, noted: NotedRun): boolean {
    // The run that waits must stay the last, so that it can be dropped when its node wakes.
    if (this.run.waitTill || this.host.isStopped) return false
    const nodeRun = {...noted, executionIndex: this.executionIndex++, source: [this.sourceFor(root)]}
    this.host.subNodeRan?.(node, this.append(node, nodeRun), nodeRun)
    return true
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

      const nodeRun = this.record(turn, attempt, startTime)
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
    if (!start || this.executionIndex > 0) return undefined
    const issue = this.plan.issuesFrom(start.node).find(({node}) => !this.pinnedItems(node))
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
    return {entry, planned, scope, subNodes: new SubNodes(entry, runData, this), failedTries: []}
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
    const pinned = this.pinnedItems(planned.node)
    if (pinned) return {outputs: [pinned]}
    if (this.plan.isLegacyOrder && isSkippedInLegacyOrder(this.plan.graph, scope)) return SKIPPED
    this.host.nodeStarted?.(scope)
    return runNode(wake?.kind === 'reply' ? {...turn, reply: wake.reply} : turn, this.run, this.host)
  }

  private pinnedItems({name}: WorkflowNode): Item[] | undefined {
    const {pinData} = this.run.resultData
    return pinData && Object.hasOwn(pinData, name) ? pinData[name] : undefined
  }

  private record(turn: NodeTurn, attempt: Attempt, startTime: number): NodeRun | undefined {
    const {node, source, toolCall} = turn.scope
    const isAwaited = turn.entry.subNode?.isAwaited
    if (attempt.leavesNoRun && !node.alwaysOutputData && !isAwaited) return undefined
    if (toolCall?.style === 'function' && !attempt.pause) this.recordFailedTries(turn, toolCall, startTime)
    const nodeRun: NodeRun = {
      startTime,
      executionTime: Math.max(0, this.host.clock.now() - startTime),
      executionIndex: this.executionIndex++,
      executionStatus: attempt.error ? 'error' : attempt.pause ? 'waiting' : 'success',
      source: isAwaited ? [this.sourceFor(this.scheduler.root)] : (source as NodeRun['source']),
    }
    if (toolCall) nodeRun.inputOverride = toolInput(turn.planned, toolCall)
    if (attempt.error) nodeRun.error = attempt.error
    const data = attempt.error ? dataAfterFailure(turn) : this.dataOf(turn, attempt)
    if (data) nodeRun.data = data
    if (attempt.metadata) nodeRun.metadata = attempt.metadata

    const {resultData} = this.run
    reviseEarlierOutput(resultData.runData, nodeRun)
    this.append(node.name, nodeRun)
    if (!attempt.leavesNoRun) resultData.lastNodeExecuted = node.name
    return nodeRun
  }

  /** As in n8n, each try of a tool that is called as a function leaves a run. */
  private recordFailedTries({planned, failedTries}: NodeTurn, toolCall: ToolCall, startTime: number): void {
    for (const thrown of failedTries) {
      this.recordSubNode(this.scheduler.root, planned.node.name, {
        startTime,
        executionTime: 0,
        executionStatus: 'error',
        inputOverride: toolInput(planned, toolCall),
        data: {ai_tool: []},
        error: this.errorOf(thrown, planned.node),
      })
    }
  }

  /** Gives the run's index. */
  private append(node: string, nodeRun: NodeRun): number {
    const {runData} = this.run.resultData
    runData[node] ??= []
    return runData[node].push(nodeRun) - 1
  }

  /** Names the run that a root will leave when it ends. */
  private sourceFor({node}: StackEntry): Source {
    return {previousNode: node, previousNodeRun: this.run.resultData.runData[node]?.length ?? 0}
  }

  private dataOf({entry, planned, scope: {node, inputs}}: NodeTurn, result: NodeResult): ItemsByPort {
    if (entry.subNode) return subNodeOutput(entry.subNode, result.outputs, planned.type?.tool)
    const routesErrors = node.onError === 'continueErrorOutput' && !this.pinnedItems(node)
    const errorOutput = result.outputCount ?? planned.ports.outputs
    const outputs = routesErrors ? routeErrors(result.outputs, errorOutput, inputs) : result.outputs
    return {main: finishOutputs(node, outputs, inputs) as Item[][]}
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

/** A failed run has data only if the workflow goes on from it: with the node's input, or with a root that is told. */
function dataAfterFailure({entry: {subNode}, scope: {node, inputs}}: NodeTurn): ItemsByPort | undefined {
  if (subNode) return subNode.isAwaited ? {[subNode.kind]: []} : undefined
  const survives = node.continueOnFail === true || node.onError?.startsWith('continue')
  return survives ? {main: [(inputs[0] ?? []) as Item[]]} : undefined
}
