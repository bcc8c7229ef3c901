import {locate} from '../../engine/errors.js'
import {repaired} from '../../engine/lineage.js'
import type {NodeContext} from '../../engine/node-type.js'
import type {MaybePromise} from '../../support/async.js'
import type {Item} from '../../workflow/items.js'

type Context = Pick<NodeContext<unknown>, 'items' | 'continueOnFail' | 'host'>
/** What one input item becomes: an item, several, or none. */
type Made = Item | readonly Item[] | undefined
/** Makes the item that stands for a failure, for a node whose own differs from `{error: message}`. */
export type OnFailure = (error: Error, item: Item, index: number) => Made

const reportMessage: OnFailure = (error) => ({json: {error: error.message}})

/**
 * Works through the first input. What `make` gives without a `pairedItem` is paired with the item that it came from.
 * A failure names its item, and either fails the node or, if the node continues on failure, becomes an item.
 */
export function mapItems(
  context: Context,
  make: (item: Item, index: number) => Made,
  onFailure: OnFailure = reportMessage,
): Item[] {
  const output: Item[] = []
  context.items.forEach((item, index) => {
    try {
      collect(output, make(item, index), item)
    } catch (error) {
      collect(output, onFailure(tolerate(context, error, index), item, index), item)
    }
  })
  return output
}

/** Like `mapItems`, one item after another, and no further once the execution is stopped. */
export async function mapItemsAsync(
  context: Context,
  make: (item: Item, index: number) => MaybePromise<Made>,
  onFailure: OnFailure = reportMessage,
): Promise<Item[]> {
  const output: Item[] = []
  for (const [index, item] of context.items.entries()) {
    if (context.host.isStopped) break
    try {
      collect(output, await make(item, index), item)
    } catch (error) {
      collect(output, onFailure(tolerate(context, error, index), item, index), item)
    }
  }
  return output
}

/** Throws an item's error, with the item's index on it, unless the node continues on failure. */
export function tolerate({continueOnFail}: Pick<Context, 'continueOnFail'>, error: unknown, itemIndex: number): Error {
  const located = locate(error, {itemIndex})
  if (!continueOnFail) throw located
  return located
}

function collect(output: Item[], made: Made, origin: Item): void {
  if (!made) return
  if ('json' in made) output.push(made.pairedItem === undefined ? repaired(made, origin.pairedItem) : made)
  else for (const item of made) collect(output, item, origin)
}
