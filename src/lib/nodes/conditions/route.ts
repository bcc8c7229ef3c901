import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import type {MaybePromise} from '../../support/async.js'
import type {Item} from '../../workflow/items.js'
import {tolerate} from '../shared/each-item.js'
import {Patterns} from './patterns.js'

/** The output or outputs that an item goes to. */
export type Route = number | readonly number[]

export interface Routing<P> {
  readonly outputs: number
  choose(parameters: P, patterns: Patterns, itemIndex: number): Route
  /** Puts a failed item somewhere, if the node continues on failure. Without this, a failure is the whole node's. */
  onFailure?(outputs: Item[][], item: Item, error: Error): void
}

/** Sorts a node's items onto its outputs. */
export function routeItems<P>(context: NodeContext<P>, routing: Routing<P>): MaybePromise<NodeResult> {
  const patterns = new Patterns()
  const routes: (Route | {readonly error: unknown})[] = []

  /** Goes round again for the items whose route hangs on a regular expression that has yet to be run. */
  const decide = (indexes: Iterable<number>): MaybePromise<NodeResult> => {
    const undecided: number[] = []
    for (const index of indexes) {
      const guesses = patterns.guesses
      try {
        routes[index] = routing.choose(context.parameters.forItem(index), patterns, index)
      } catch (error) {
        routes[index] = {error}
      }
      if (patterns.guesses > guesses) undecided.push(index)
    }
    return undecided.length > 0 ? patterns.settle(context).then(() => decide(undecided)) : distribute()
  }

  const distribute = (): NodeResult => {
    const outputs: Item[][] = []
    while (outputs.length < routing.outputs) outputs.push([])
    const continueOnFail = context.continueOnFail && routing.onFailure !== undefined
    context.items.forEach((item, index) => {
      const route = routes[index] ?? []
      if (typeof route === 'number') outputs[route]?.push(item)
      else if (!('error' in route)) for (const output of route) outputs[output]?.push(item)
      else {
        const error = tolerate({continueOnFail}, route.error, index)
        routing.onFailure?.(outputs, item, error)
      }
    })
    return {outputs}
  }

  return decide(context.items.keys())
}
