import type {Edge} from '../workflow/graph.js'
import type {Item, Source} from '../workflow/items.js'
import {NodeOperationError} from './errors.js'
import {nodesToForce} from './legacy-order.js'
import type {PlannedNode, WorkflowPlan} from './plan.js'
import type {RunExecutionData, StackEntry} from './run-object.js'
import {roundOf, type SubNodeCall} from './sub-nodes.js'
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

  /** Makes a sub-node the one that is due. With a key, the root awaits it. */
  call(root: StackEntry, {node, kind, items, toolCall}: SubNodeCall, key?: string): void {
    this.subNodeOf(root, node)
    // Through a tool that is itself a root, lineage still starts from the outermost root's item.
    const outer = root.subNode?.toolCall
    const subNode = {
      kind,
      key,
      isAwaited: key !== undefined,
      toolCall: toolCall && outer ? {...toolCall, itemIndex: outer.itemIndex} : toolCall,
    }
    this.stack.unshift({node, data: {main: [items]}, source: toolCall ? root.source : null, subNode})
  }

  /** Takes an awaited sub-node off the stack, and notes its last run for the root. */
  answerRoot(): void {
    const {node, subNode} = this.stack.shift() as StackEntry
    const runs = this.run.resultData.runData[node] ?? []
    roundOf(this.stack[0] as StackEntry).answers.push([subNode?.key ?? '', runs.length - 1])
  }

  /** The items that a node's expressions see. For a tool that is called as a function, they are its root's. */
  seenBy(entry: StackEntry): StackEntry['data']['main'] {
    const {subNode, data} = entry
    if (subNode?.toolCall?.style !== 'function') return data.main
    const root = this.stack[this.stack.indexOf(entry) + 1] as StackEntry
    const [items] = this.seenBy(root)
    const {itemIndex} = subNode.toolCall
    return [itemIndex && !root.subNode ? (items?.slice(itemIndex) ?? null) : (items ?? null)]
  }

  subNodeOf(root: StackEntry, name: string): PlannedNode {
    if (this.plan.graph.allBeneath(root.node).has(name)) return this.plannedNode(name)
    throw new NodeOperationError(`No node called "${name}" is connected beneath "${root.node}"`)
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
