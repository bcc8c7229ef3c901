import type {Scope} from '../expressions/scope.js'
import type {Edge, Graph} from '../workflow/graph.js'
import type {Item} from '../workflow/items.js'
import {itemsAt} from './lineage.js'
import type {RunExecutionData} from './run-object.js'

/** The legacy order skips a node whose first input is empty, unless items came to another by way of a loop through it. */
export function isSkippedInLegacyOrder(graph: Graph, {node, inputs, source}: Scope): boolean {
  if (inputs.length < 2 || inputs[0]?.length) return false
  const isLoopedBack = (from: string): boolean => from === node.name || graph.ancestorsOf(from).has(node.name)
  return !source.some((origin, input) => origin && inputs[input]?.length && isLoopedBack(origin.previousNode))
}

/**
 * In the legacy order, the first arrival at a node with several inputs starts the branches that lead to its other
 * inputs, if nothing else will. This gives the first node of each such branch, which then runs on one empty item.
 * The caller schedules each before it asks for the next.
 */
export function* nodesToForce(
  graph: Graph,
  {resultData: {runData}, executionData: {nodeExecutionStack}}: RunExecutionData,
  arrival: Edge,
  items: readonly Item[],
  runIndex: number,
): Generator<string> {
  const followers = new Set(graph.edgesFrom(arrival.from).map(({to}) => to))
  const isDue = (node: string): boolean => nodeExecutionStack.some((entry) => entry.node === node)
  const isFed = (node: string): boolean =>
    graph.edgesInto(node).some(({from, output, input}) => {
      const source = {previousNode: from, previousNodeOutput: output, previousNodeRun: runIndex}
      return input === 0 && itemsAt(runData, source).length > 0
    })

  /** The farthest node up the branch that has not run, unless the branch is under way already. */
  const headOf = (feeder: string): string | undefined => {
    let head = feeder
    for (const ancestor of graph.ancestorsOf(feeder)) {
      if (followers.has(ancestor) || isDue(ancestor)) return undefined
      if (runData[ancestor]) break
      head = ancestor
    }
    return head
  }

  for (const {from: feeder} of graph.edgesInto(arrival.to)) {
    if (runData[feeder] || isDue(feeder) || (followers.has(feeder) && isFed(feeder))) continue
    const head = headOf(feeder)
    if (head === undefined || isFed(head)) continue
    if (items.length > 0 || !graph.ancestorsOf(head).has(arrival.from)) yield head
  }
}
