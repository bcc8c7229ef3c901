import {z} from 'zod'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import type {JsonObject} from '../../support/json.js'
import {names, text} from '../shared/parameters.js'
import {AuthorQueries} from './author-query.js'
import {runBatch} from './batch.js'
import {sql} from './sql.js'
import {columnList, describeOnce, type Row, tableName} from './table.js'

/** Version 1. */
export const legacyParameters = z.object({
  operation: z.enum(['executeQuery', 'insert', 'update']).default('insert'),
  query: text(),
  schema: text('public'),
  table: text(),
  columns: names(),
  returnFields: names(),
  updateKey: names().unwrap().default(['id']),
  additionalFields: z
    .object({
      mode: z.enum(['independently', 'multiple', 'transaction']).default('multiple'),
      largeNumbersOutput: z.enum(['numbers', 'text']).default('text'),
      queryParams: names(),
    })
    .prefault({}),
})

/** A column may be given as `name:type`. A parameter takes its column's type anyway. */
const withoutType = (column: string): string => column.replace(/:.*/s, '')

export function runLegacy(context: NodeContext<z.output<typeof legacyParameters>>): Promise<NodeResult> {
  const {operation, additionalFields} = context.parameters.forItem(0)
  const {mode, largeNumbersOutput} = additionalFields
  const queryBatching = mode === 'multiple' ? 'single' : mode
  const describe = describeOnce()
  const queries = new AuthorQueries()
  return runBatch(
    context,
    {operation, queryBatching, largeNumbersOutput, confirms: () => false},
    async (index, query) => {
      const given = context.parameters.forItem(index)
      const json = context.items[index]?.json ?? {}
      if (given.operation === 'executeQuery') {
        const values = given.additionalFields.queryParams.map((name) => json[name])
        return queries.run(given.query, values, query)
      }
      const table = await describe(tableName(given.schema, given.table), query)
      const keys = given.operation === 'update' ? given.updateKey.map(withoutType) : []
      const row = rowOf(json, [...given.columns.map(withoutType), ...keys])
      const write = given.operation === 'update' ? table.update(row, keys) : table.insert(row)
      return query(sql`${write} RETURNING ${columnList(given.returnFields)}`)
    },
  )
}

function rowOf(json: JsonObject, columns: readonly string[]): Row {
  return Object.fromEntries(columns.map((column) => [column, json[column]]))
}
