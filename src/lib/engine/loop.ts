import {setImmediate as nextTurn} from 'node:timers/promises'
import type {Scope} from '../expressions/scope.js'
import type {MaybePromise} from '../support/async.js'
import type {WorkflowNode} from '../workflow/definition.js'
import type {Item, NodeRun, RunError} from '../workflow/items.js'
import {NodeOperationError, toRunError} from './errors.js'
import type {ExecutionHost, Pause, RunOutcome, Wake} from './host.js'
import {isSkippedInLegacyOrder} from './legacy-order.js'
import {pairWithSelf} from './lineage.js'
import type {NodeResult} from './node-type.js'
import {finishOutputs, routeErrors} from './outputs.js'
import type {PlannedNode, WorkflowPlan} from './plan.js'
import {reviseEarlierOutput} from './revisions.js'
import {runNode} from './run-node.js'
import type {RunExecutionData, StackEntry} from './run-object.js'
import {dropUnfinishedRun, nextExecutionIndex} from './run-state.js'
import {Scheduler} from './scheduler.js'
import {toolOutput} from './tool.js'

export {lastOutput, prepareRetry} from './run-state.js'

/** How long the loop may keep the event loop to itself, and so hold up heartbeats and stops. */
const TURN_MS = 5
const NO_LIMIT = '3000-01-01T00:00:00.000Z'

const SKIPPED: NodeResult = {outputs: [], leavesNoRun: true}

/** What came of giving a node its turn. */
type Attempt = NodeResult & {readonly error?: RunError}

/** Runs an execution from wherever it stands until it ends or pauses. A failed workflow is an outcome, not an exception. */
export function runWorkflow(
  plan: WorkflowPlan,
  run: RunExecutionData,
  host: ExecutionHost,
  wake?: Wake,
): Promise<RunOutcome> {
  return new Execution(plan, run, host, wake).loop()
}

class Execution {
  private readonly scheduler: Scheduler
  private executionIndex: number

  constructor(
    private readonly plan: WorkflowPlan,
    private readonly run: RunExecutionData,
    private readonly host: ExecutionHost,
    /** Applies to the first node only. */
    private wake: Wake | undefined,
  ) {
    if (wake) dropUnfinishedRun(run)
    this.scheduler = new Scheduler(plan, run)
    this.executionIndex = nextExecutionIndex(run)
  }

  async loop(): Promise<RunOutcome> {
    const {scheduler, host} = this
    const refusal = this.findUnfinishedNode()
    if (refusal) return this.fail(refusal)

    let turnStart = performance.now()
    let lastError: RunError | undefined
    for (let entry = scheduler.next(); entry && !host.isStopped; entry = scheduler.next()) {
      const planned = scheduler.plannedNode(entry.node)
      const scope = this.scopeOf(planned.node, entry)
      const startTime = Date.now()

      const pending = this.attempt(planned, scope)
      const attempt = pending instanceof Promise ? await pending : pending
      if (host.isStopped) break
      const settled = host.settleStaticData(attempt.error ? undefined : attempt.outputs[0])
      if (settled !== true && !(await settled)) continue
      lastError = attempt.error

      const nodeRun = this.record(planned, scope, attempt, startTime)
      const outcome = this.moveOn(planned, scope, attempt, nodeRun)
      const saving = nodeRun && host.nodeFinished(planned.node, nodeRun)
      if (saving) await saving
      if (outcome && !host.isStopped) return outcome

      if (performance.now() - turnStart >= TURN_MS) {
        await nextTurn()
        turnStart = performance.now()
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
    return toRunError(new NodeOperationError(`Node "${issue.node.name}" is not ready: ${issue.message}`), issue.node)
  }

  private scopeOf(node: WorkflowNode, entry: StackEntry): Scope {
    const {runData, metadata} = this.run.resultData
    return {
      execution: this.host.execution,
      workflow: this.plan.definition,
      node,
      runIndex: runData[node.name]?.length ?? 0,
      inputs: entry.data.main.map((items, input) => items && pairWithSelf(items, input)),
      source: entry.source?.main ?? [],
      runData,
      contextData: this.run.executionData.contextData,
      customData: metadata,
      parametersOf: this.plan.parametersOf,
    }
  }

  private attempt(planned: PlannedNode, scope: Scope): MaybePromise<Attempt> {
    const failure = (error: unknown): Attempt => ({outputs: [], error: toRunError(error, planned.node)})
    try {
      const result = this.produce(planned, scope)
      return result instanceof Promise ? result.catch(failure) : result
    } catch (error) {
      return failure(error)
    }
  }

  private produce(planned: PlannedNode, scope: Scope): MaybePromise<NodeResult> {
    const {wake} = this
    this.wake = undefined
    if (wake?.kind === 'items') return {outputs: [wake.items]}
    if (wake?.kind === 'passThrough' || planned.node.disabled) return {outputs: [scope.inputs[0] ?? []]}
    const pinned = this.pinnedItems(planned.node)
    if (pinned) return {outputs: [pinned]}
    if (this.plan.isLegacyOrder && isSkippedInLegacyOrder(this.plan.graph, scope)) return SKIPPED
    this.host.nodeStarted?.(scope)
    return runNode(planned, scope, this.run, this.host)
  }

  private pinnedItems({name}: WorkflowNode): Item[] | undefined {
    const {pinData} = this.run.resultData
    return pinData && Object.hasOwn(pinData, name) ? pinData[name] : undefined
  }

  private record(planned: PlannedNode, scope: Scope, attempt: Attempt, startTime: number): NodeRun | undefined {
    const {node} = planned
    if (attempt.leavesNoRun && !node.alwaysOutputData) return undefined
    const nodeRun: NodeRun = {
      startTime,
      executionTime: Math.max(0, Date.now() - startTime),
      executionIndex: this.executionIndex++,
      executionStatus: 'success',
      source: scope.source as NodeRun['source'],
    }
    if (attempt.error) {
      nodeRun.executionStatus = 'error'
      nodeRun.error = attempt.error
      if (survivesFailure(node) && !planned.type?.tool) nodeRun.data = {main: [(scope.inputs[0] ?? []) as Item[]]}
    } else {
      const routesErrors = node.onError === 'continueErrorOutput' && !this.pinnedItems(node)
      const outputs = routesErrors ? routeErrors(attempt.outputs, planned.ports.outputs, scope.inputs) : attempt.outputs
      const tool = planned.type?.tool
      nodeRun.data = tool ? toolOutput(tool, outputs) : {main: finishOutputs(node, outputs, scope.inputs) as Item[][]}
      if (attempt.pause) nodeRun.executionStatus = 'waiting'
      if (attempt.metadata) nodeRun.metadata = attempt.metadata
    }

    const {resultData} = this.run
    reviseEarlierOutput(resultData.runData, nodeRun)
    const runs = resultData.runData[node.name]
    if (runs) runs.push(nodeRun)
    else resultData.runData[node.name] = [nodeRun]
    if (!attempt.leavesNoRun) resultData.lastNodeExecuted = node.name
    return nodeRun
  }

  /** Hands the node's outputs on, or gives the outcome with which the execution leaves the loop. */
  private moveOn(planned: PlannedNode, scope: Scope, attempt: Attempt, nodeRun?: NodeRun): RunOutcome | undefined {
    if (nodeRun?.error && !nodeRun.data) return this.fail(nodeRun.error)
    if (attempt.pause) return this.pause(attempt.pause)
    try {
      if (nodeRun) this.scheduler.advance(planned, scope.runIndex, nodeRun.data?.main ?? [])
      else this.scheduler.skip()
      return undefined
    } catch (error) {
      return this.fail(toRunError(error))
    }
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

/** Such a node passes its input on when it fails as a whole. */
function survivesFailure({continueOnFail, onError}: WorkflowNode): boolean {
  return continueOnFail === true || onError === 'continueRegularOutput' || onError === 'continueErrorOutput'
}
