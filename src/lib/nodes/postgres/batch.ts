import type {Effect} from '../../engine/host.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import type {Item} from '../../workflow/items.js'
import {tolerate} from '../shared/each-item.js'
import {type ConnectionOptions, type Query, type Result, withConnection} from './connection.js'

export interface Batch extends ConnectionOptions {
  /** Only `independently` keeps the work of the items before one that fails. */
  readonly queryBatching: 'single' | 'independently' | 'transaction'
  /** As the node calls it, such as `select`. */
  readonly operation: string
  /** Whether finding no rows is told by an item, `{success: true}`. */
  confirms(results: readonly Result[]): boolean
}

/** Does one item's work, and gives the results whose rows are its output. */
export type Work = (index: number, query: Query) => Promise<Result[]>

type Context = NodeContext<unknown>

export async function runBatch(context: Context, batch: Batch, work: Work): Promise<NodeResult> {
  const run = batch.queryBatching === 'independently' ? oneByOne : allOrNothing
  return {
    outputs: [
      await withConnection(context, batch, (query) => run(context, batch, (index) => work(index, query), query)),
    ],
  }
}

async function oneByOne(context: Context, batch: Batch, work: (index: number) => Promise<Result[]>): Promise<Item[]> {
  const outputs: Item[][] = []
  for (const index of context.items.keys()) {
    outputs.push(
      await context.effects
        .perform(index, effectOf(batch), () => work(index))
        .then(
          (results) => itemsOf(results, index, batch),
          (error) => failure(context, error, index),
        ),
    )
  }
  return outputs.flat()
}

async function allOrNothing(
  context: Context,
  batch: Batch,
  work: (index: number) => Promise<Result[]>,
  query: Query,
): Promise<Item[]> {
  const {items, effects} = context
  let results: Result[][] = []
  const runAll = async (): Promise<Result[][]> => {
    for (const index of items.keys()) results.push(await work(index))
    return results
  }
  // An execution that was stopped or lost during its statements must not commit them.
  const runAndConfirm = (): Promise<Result[][]> =>
    runAll().then((all) => effects.begin(0, effectOf(batch, 'commit')).then(() => all))
  try {
    // Some commands, such as VACUUM, cannot run in a transaction, and a lone one needs none.
    results = await effects.perform(
      0,
      effectOf(batch),
      items.length === 1 ? runAll : () => query.atomically(runAndConfirm),
    )
  } catch (error) {
    return failure(context, error, Math.min(results.length, items.length - 1))
  }
  if (batch.queryBatching === 'transaction') return results.flatMap((each, index) => itemsOf(each, index, batch))
  const found = results.flatMap((each, index) => itemsOf(each, index))
  if (found.length > 0 || !batch.confirms(results.flat())) return found
  return [{json: {success: true}, pairedItem: items.map((_, item) => ({item}))}]
}

function effectOf({operation}: Batch, step = operation): Effect {
  return {label: `Postgres ${step}`, isRepeatable: operation === 'select'}
}

function itemsOf(results: readonly Result[], item: number, batch?: Batch): Item[] {
  const rows = results.flatMap(({rows}) => rows)
  return (rows.length === 0 && batch?.confirms(results) ? [{success: true}] : rows).map((json) => ({
    json,
    pairedItem: {item},
  }))
}

function failure(context: Context, thrown: unknown, item: number): Item[] {
  const {message, description}: Error & {description?: string} = tolerate(context, thrown, item)
  return [{json: {message, error: {message, description}}, pairedItem: {item}}]
}
