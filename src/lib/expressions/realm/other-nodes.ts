import type {Item} from '../../workflow/items.js'
import {ExpressionError, notExecuted} from '../errors.js'
import type {NodeSnapshot, Snapshot} from '../snapshot.js'

export type Copy = <T>(value: T) => T

/** Gives an object that shows no keys and serializes as `{}`, as n8n's do. */
export function opaque<T extends object>(members: T): T {
  return Object.create(members)
}

/** An item's binary properties without their content. */
export function describeBinary({binary = {}}: Item): object {
  return Object.fromEntries(Object.entries(binary).map(([name, {data, ...description}]) => [name, description]))
}

/** What workflow JavaScript sees of the other nodes: `$('X')`, `$node['X']` and `$items('X')`. */
export class OtherNodes {
  constructor(
    private readonly snapshot: Snapshot,
    private readonly copy: Copy,
  ) {}

  named(name: string): NodeSnapshot {
    if (!Object.hasOwn(this.snapshot.nodes, name)) {
      throw new ExpressionError("Referenced node doesn't exist", `The workflow has no node called '${name}'.`)
    }
    return this.snapshot.nodes[name] as NodeSnapshot
  }

  output(name: string, branch?: number, run?: number): readonly Item[] {
    const node = this.named(name)
    if (node.pinned) return node.pinned
    if (node.runCount === 0) throw notExecuted(name)
    const outputs = node.runs?.[run === undefined || run === -1 ? node.runCount - 1 : run]
    if (!outputs) throw new ExpressionError(`Run ${run} of node "${name}" not found`)
    const index = branch ?? node.branch
    if (index >= outputs.length) throw new ExpressionError(`Node "${name}" has no branch with index ${index}.`)
    return outputs[index] ?? []
  }

  /** `$(name)` */
  byLineage(name: string, itemIndex: number): object {
    const {copy} = this
    const node = this.named(name)
    const matching = (index: number): Item | null => {
      if (node.runCount === 0) throw notExecuted(name)
      const match = node.matched?.[node.matches?.[index - this.snapshot.offset] ?? -1]
      if (match === null) return null
      if (!match) throw new ExpressionError(`The input has no item ${index}`)
      if ('failure' in match) throw new ExpressionError(match.failure.message, match.failure.description)
      return copy(match)
    }
    return opaque({
      get item() {
        return matching(itemIndex)
      },
      itemMatching: matching,
      pairedItem: (index = itemIndex) => matching(index),
      first: (branch?: number, run?: number) => copy(this.output(name, branch, run)[0]),
      last: (branch?: number, run?: number) => copy(this.output(name, branch, run).at(-1)),
      all: (branch?: number, run?: number) => copy(this.output(name, branch, run)),
      isExecuted: node.runCount > 0,
      params: copy(node.params),
      context: copy(node.context),
    })
  }

  /** `$node[name]`, which pairs items by their position. */
  byPosition(name: string, itemIndex: number): object {
    const {copy} = this
    const node = this.named(name)
    const item = (): Item => {
      const items = this.output(name)
      const found = items[itemIndex]
      if (found) return found
      throw new ExpressionError(
        `"${name}" node has ${items.length} item(s) but you're trying to access item ${itemIndex}`,
      )
    }
    const hidden = {runIndex: node.runCount - 1, parameter: copy(node.params), context: copy(node.context)}
    const json = {enumerable: true, get: () => copy(item().json)}
    return Object.create(hidden, {binary: {enumerable: true, get: () => describeBinary(item())}, data: json, json})
  }
}
