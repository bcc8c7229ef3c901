import type {Edge} from '../workflow/graph.js'
import type {Item, Source} from '../workflow/items.js'
import {NodeOperationError} from './errors.js'
import {nodesToForce} from './legacy-order.js'
import type {PlannedNode, WorkflowPlan} from './plan.js'
import type {RunExecutionData, StackEntry} from './run-object.js'
import type {SubNodeCall} from './sub-nodes.js'
import {WaitingInputs} from './waiting-inputs.js'

/** Decides which node runs next. All that it knows is in the run object. */
export class Scheduler {
  private readonly stack: StackEntry[]
  private readonly waiting: WaitingInputs

  constructor(
    private readonly plan: WorkflowPlan,
    private readonly run: RunExecutionData,
  ) {
    this.stack = run.executionData.nodeExecutionStack
    this.waiting = new WaitingInputs(run.executionData)
  }

  /** The entry that is due, which stays on the stack until `advance` or `skip`. */
  next(): StackEntry | undefined {
    return this.stack[0]
  }

  /** Drops a node that left no run. If it was the last one due, the execution ends, even with inputs still waiting. */
  skip(): void {
    this.stack.shift()
  }

  /** Takes the finished node off the stack, and hands what it put out to the nodes after it. */
  advance(finished: PlannedNode, runIndex: number, outputs: readonly (Item[] | null)[]): void {
    this.stack.shift()
    for (const edge of finished.edges) {
      const target = this.plannedNode(edge.to)
      const items = outputs[edge.output]
      // In the legacy order, an empty list counts as an arrival at any input but the first.
      if (!items || (items.length === 0 && !(this.plan.isLegacyOrder && edge.input > 0))) continue
      const source = {previousNode: edge.from, previousNodeOutput: edge.output, previousNodeRun: runIndex}
      if (target.connectedInputs > 1) this.collect(target, edge, items, source)
      else this.schedule({node: edge.to, data: {main: [items]}, source: {main: [source]}})
    }
    this.releaseStarvedNode()
  }

  /** Makes a sub-node the one that is due. */
  call(root: string, {node, kind, items}: SubNodeCall, isAwaited: boolean): void {
    if (!this.plan.graph.subNodesOf(root, kind).includes(node)) {
      throw new NodeOperationError(`No node called "${node}" is connected to "${root}" as ${kind}`)
    }
    this.stack.unshift({node, data: {main: [items]}, source: null, subNode: {kind, isAwaited}})
  }

  /** Takes an awaited sub-node off the stack, and notes its run for the root. */
  answerRoot(runIndex: number): void {
    const {node} = this.stack.shift() as StackEntry
    const root = this.stack[0] as StackEntry
    root.answeredBy ??= []
    root.answeredBy.push([node, runIndex])
  }

  plannedNode(name: string): PlannedNode {
    const planned = this.plan.nodes.get(name)
    if (!planned) throw new NodeOperationError(`The workflow has no usable node called "${name}"`)
    return planned
  }

  private schedule(entry: StackEntry): void {
    if (this.plan.isLegacyOrder) this.stack.push(entry)
    else this.stack.unshift(entry)
  }

  private collect(target: PlannedNode, edge: Edge, items: Item[], source: Source): void {
    const isFirstArrival = !this.waiting.has(edge.to)
    const complete = this.waiting.add(edge.to, target.connectedInputs, edge.input, items, source)
    if (complete) this.schedule(complete)
    else if (isFirstArrival && this.plan.isLegacyOrder) {
      for (const node of nodesToForce(this.plan.graph, this.run, edge, items, source.previousNodeRun ?? 0)) {
        this.schedule({node, data: {main: [[{json: {}}]]}, source: {main: [source]}})
      }
    }
  }

  /** When nothing else is left to run, a node that still lacks some inputs runs with those that it has. */
  private releaseStarvedNode(): void {
    while (this.stack.length === 0) {
      const names = this.waiting.nodes()
      const starved = names.find((name) => this.canRunStarved(name, names))
      if (starved === undefined) return
      const entry = this.waiting.takeOldest(starved)
      if (entry.data.main.some((items) => items?.length)) this.stack.push(entry)
    }
  }

  private canRunStarved(name: string, waitingNodes: readonly string[]): boolean {
    const required = this.plan.isLegacyOrder ? undefined : this.plannedNode(name).ports.requiredInputs
    if (required?.some((input) => !this.waiting.oldestHas(name, input))) return false
    // A waiting node upstream may yet supply what is missing.
    const ancestors = this.plan.graph.ancestorsOf(name)
    return !waitingNodes.some((other) => ancestors.has(other))
  }
}
