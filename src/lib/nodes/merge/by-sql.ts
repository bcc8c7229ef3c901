import {NodeOperationError} from '../../engine/errors.js'
import {pairWithAll} from '../../engine/lineage.js'
import type {NodeContext} from '../../engine/node-type.js'
import type {SqlAnswer, SqlJob} from '../../sandbox/interpreters/jobs.js'
import {interpret} from '../../sandbox/interpreters/pool.js'
import type {Json} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import type {MergeParameters} from './parameters.js'

/** A row of unknown origin is paired with every input item, unless all those pairs would be more than this. */
const MAX_PAIRS = 100_000

export async function mergeBySql(inputs: (readonly Item[])[], context: NodeContext<MergeParameters>): Promise<Item[]> {
  const {query: written, options} = context.parameters.forItem(0)
  // As in n8n, a query is a template even without the sign of an expression.
  const query = `${await context.evaluate(written.startsWith('=') ? written : `=${written}`, 0)}`
  const tables = inputs.map((items) => items.map(({json}) => json))
  const job: SqlJob = {query, tables, values: valuesOf(options.queryParameters)}
  const answer = await interpret<SqlAnswer>('sql', job, context.host)
  if ('failure' in answer) {
    const [summary, ...rest] = answer.failure.split('\n')
    throw new NodeOperationError(`The query failed: ${summary}`, {
      parameter: 'query',
      description: rest.join('\n') || undefined,
    })
  }

  const {rows, origins} = answer
  const all = pairWithAll(inputs)
  if (rows.length === 0) {
    const saysSuccess = context.node.typeVersion < 3.2 || options.emptyQueryResult === 'success'
    return saysSuccess ? [{json: {success: true}, pairedItem: all}] : []
  }
  const unknown = rows.length === 1 || rows.length * all.length <= MAX_PAIRS ? all : []
  return rows.map((json, index) => ({
    json,
    pairedItem: origins[index]?.map(([input, item]) => (input > 0 ? {item, input} : {item})) ?? unknown,
  }))
}

/** A list, or text with commas between the values, in which what reads exactly as a number is one. */
function valuesOf(given: unknown): Json[] {
  if (typeof given !== 'string') return [given as Json].flat()
  const parts = given.trim() ? given.split(',').map((part) => part.trim()) : []
  return parts.map((part) => (part && Number.isFinite(Number(part)) && !/^0\d|\d{16}/.test(part) ? Number(part) : part))
}
