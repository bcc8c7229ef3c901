import type {Item, ItemsByPort, NodeRun, RunError, Source} from '../workflow/items.js'
import {toRunError} from './errors.js'
import {evidenceOf} from './evidence.js'
import type {ExecutionHost} from './host.js'
import type {NodeResult} from './node-type.js'
import {finishOutputs, routeErrors, subNodeOutput, toolInput} from './outputs.js'
import {reviseEarlierOutput} from './revisions.js'
import type {NodeTurn} from './run-node.js'
import type {RunExecutionData, StackEntry} from './run-object.js'
import {nextExecutionIndex, pinnedItems} from './run-state.js'
import type {NotedRun} from './sub-nodes.js'

/** What came of giving a node its turn. */
export type Attempt = NodeResult & {readonly error?: RunError}

/** Adds node runs to the run object, in the order in which they end. */
export class Recorder {
  private executionIndex: number

  constructor(
    private readonly run: RunExecutionData,
    private readonly host: Pick<ExecutionHost, 'clock' | 'isStopped' | 'subNodeRan' | 'maskEvidence'>,
  ) {
    this.executionIndex = nextExecutionIndex(run)
  }

  get isEmpty(): boolean {
    return this.executionIndex === 0
  }

  /** For the node at the top of the stack. Gives nothing if it leaves no run. */
  record(turn: NodeTurn, attempt: Attempt, startTime: number): NodeRun | undefined {
    const {resultData, executionData} = this.run
    const {node, source, toolCall} = turn.scope
    const root = turn.entry.subNode?.isAwaited ? executionData.nodeExecutionStack[1] : undefined
    if (attempt.leavesNoRun && !node.alwaysOutputData && !root) return undefined
    if (root && !attempt.pause) this.recordFailedTries(root, turn, startTime)
    const nodeRun: NodeRun = {
      startTime,
      executionTime: Math.max(0, this.host.clock.now() - startTime),
      executionIndex: this.executionIndex++,
      executionStatus: attempt.error ? 'error' : attempt.pause ? 'waiting' : 'success',
      source: root ? [this.sourceFor(root)] : (source as NodeRun['source']),
    }
    if (toolCall) nodeRun.inputOverride = toolInput(turn.planned, toolCall)
    if (attempt.error) nodeRun.error = attempt.error
    const data = attempt.error ? dataAfterFailure(turn) : this.dataOf(turn, attempt)
    if (data) nodeRun.data = data
    if (attempt.metadata) nodeRun.metadata = attempt.metadata
    if (attempt.error && !data && this.host.maskEvidence)
      nodeRun.metadata = {evidence: this.host.maskEvidence(evidenceOf(turn, attempt.error), turn.scope)}

    reviseEarlierOutput(resultData.runData, nodeRun)
    this.append(node.name, nodeRun)
    if (!attempt.leavesNoRun) resultData.lastNodeExecuted = node.name
    return nodeRun
  }

  recordSubNode(root: StackEntry, node: string, noted: NotedRun): boolean {
    // The run that waits must stay the last, so that it can be dropped when its node wakes.
    if (this.run.waitTill || this.host.isStopped) return false
    const nodeRun = {...noted, executionIndex: this.executionIndex++, source: [this.sourceFor(root)]}
    const runIndex = this.append(node, nodeRun)
    this.host.subNodeRan?.(node, runIndex, nodeRun)
    return true
  }

  /** As in n8n, each try of a tool that is called as a function leaves a run. */
  private recordFailedTries(root: StackEntry, {planned, scope, failedTries}: NodeTurn, startTime: number): void {
    const {node, toolCall} = scope
    if (toolCall?.style !== 'function') return
    for (const thrown of failedTries) {
      this.recordSubNode(root, node.name, {
        startTime,
        executionTime: 0,
        executionStatus: 'error',
        inputOverride: toolInput(planned, toolCall),
        data: {ai_tool: []},
        error: toRunError(thrown, node, this.host.clock.now()),
      })
    }
  }

  /** Gives the run's index. */
  private append(node: string, nodeRun: NodeRun): number {
    const {runData} = this.run.resultData
    const runs = runData[node]
    if (runs) return runs.push(nodeRun) - 1
    runData[node] = [nodeRun]
    return 0
  }

  /** Names the run that a root will leave when it ends. */
  private sourceFor({node}: StackEntry): Source {
    return {previousNode: node, previousNodeRun: this.run.resultData.runData[node]?.length ?? 0}
  }

  private dataOf({entry, planned, scope: {node, inputs}}: NodeTurn, result: NodeResult): ItemsByPort {
    if (entry.subNode) return subNodeOutput(entry.subNode, result.outputs, planned.type?.tool)
    const routesErrors = node.onError === 'continueErrorOutput' && !pinnedItems(this.run, node.name)
    const errorOutput = result.outputCount ?? planned.ports.outputs
    const outputs = routesErrors ? routeErrors(result.outputs, errorOutput, inputs) : result.outputs
    return {main: finishOutputs(node, outputs, inputs) as Item[][]}
  }
}

/** A failed run has data only if the workflow goes on from it: with the node's input, or with a root that is told. */
function dataAfterFailure({entry: {subNode}, scope: {node, inputs}}: NodeTurn): ItemsByPort | undefined {
  if (subNode) return subNode.isAwaited ? {[subNode.kind]: []} : undefined
  const survives = node.continueOnFail === true || node.onError?.startsWith('continue')
  return survives ? {main: [(inputs[0] ?? []) as Item[]]} : undefined
}
