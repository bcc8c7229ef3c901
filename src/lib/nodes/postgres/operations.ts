import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext} from '../../engine/node-type.js'
import {AuthorQueries} from './author-query.js'
import type {Work} from './batch.js'
import type {Parameters} from './parameters.js'
import {valuesOf} from './query-parameters.js'
import {identifier, joined, type Sql, sql, verbatim} from './sql.js'
import {columnList, describeOnce, needsColumnType, type Row, type Table, tableName} from './table.js'

const clause = (isWanted: unknown, text: string): Sql => verbatim(isWanted ? text : '')

export function workOf({node, items, parameters}: NodeContext<Parameters>): Work {
  const describe = describeOnce()
  const queries = new AuthorQueries(parameters.forItem(0).options.treatQueryParametersInSingleQuotesAsText)
  return async (index, query) => {
    const given = parameters.forItem(index)
    const {operation, options} = given
    if (operation === 'executeQuery') return queries.run(given.query, parametersOf(given), query)
    const name = tableName(given.schema, given.table)
    const filter = (): Promise<Sql> => where(given, () => describe(name, query))
    if (operation === 'select') return query(select(name, await filter(), given))
    if (operation === 'deleteTable') {
      return query(given.deleteCommand === 'delete' ? sql`DELETE FROM ${name}${await filter()}` : remove(name, given))
    }

    const table = await describe(name, query)
    const {row, keys} = mappingOf(given, items[index]?.json ?? {}, node.typeVersion)
    const write =
      operation === 'insert'
        ? sql`${table.insert(row)}${clause(options.skipOnConflict, ' ON CONFLICT DO NOTHING')}`
        : table[operation](row, keys)
    const results = await query(sql`${write} RETURNING ${columnList(options.outputColumns)}`)
    if (operation !== 'update' || results[0]?.rows.length) return results
    throw new NodeOperationError(`The table ${given.table} has no row with the item's ${keys.join(' and ')}`)
  }
}

function parametersOf({query, options}: Parameters): unknown[] {
  const values = valuesOf(options.queryReplacement, query)
  return options.replaceEmptyStrings ? values.map((value) => (value === '' ? null : value)) : values
}

function select(name: Sql, filter: Sql, given: Parameters): Sql {
  const order = given.sort.values.map(({column, direction}) => sql`${identifier(column)} ${verbatim(direction)}`)
  const sorting = sql`${clause(order.length, ' ORDER BY ')}${joined(order)}`
  const limit = given.returnAll ? null : given.limit
  return sql`SELECT ${columnList(given.options.outputColumns)} FROM ${name}${filter}${sorting} LIMIT ${limit}`
}

function remove(name: Sql, given: Parameters): Sql {
  const cascade = clause(given.options.cascade, ' CASCADE')
  if (given.deleteCommand === 'drop') return sql`DROP TABLE IF EXISTS ${name}${cascade}`
  return sql`TRUNCATE TABLE ${name}${clause(given.restartSequences, ' RESTART IDENTITY')}${cascade}`
}

async function where({where: {values}, combineConditions}: Parameters, describe: () => Promise<Table>): Promise<Sql> {
  const table = values.some(({value}) => needsColumnType(value)) ? await describe() : undefined
  const tests = values.map((test) => {
    const start = sql`${identifier(test.column)} ${verbatim(test.condition === 'equal' ? '=' : test.condition)}`
    return test.condition.startsWith('IS ')
      ? start
      : sql`${start} ${table?.comparand(test.column, test.value) ?? test.value}`
  })
  return sql`${clause(tests.length, ' WHERE ')}${joined(tests, ` ${combineConditions} `)}`
}

/** The row to write, and the columns by which an existing one is found. */
function mappingOf(given: Parameters, item: Row, version: number): {row: Row; keys: readonly string[]} {
  const isMapped = version >= 2.2
  const keys = isMapped ? given.columns.matchingColumns : given.columnToMatchOn ? [given.columnToMatchOn] : []
  const isAutomatic = (isMapped ? given.columns.mappingMode : given.dataMode) === 'autoMapInputData'
  const fields = isAutomatic
    ? Object.entries(item)
    : isMapped
      ? Object.entries(given.columns.value ?? {})
      : listed(given)
  const blank = given.options.replaceEmptyStrings ? null : ''
  return {keys, row: Object.fromEntries(fields.map(([column, value]) => [column, value === '' ? blank : value]))}
}

function listed(given: Parameters): [string, unknown][] {
  const fields = given.valuesToSend.values.map(({column, value}): [string, unknown] => [column, value])
  return given.operation === 'insert' ? fields : [...fields, [given.columnToMatchOn, given.valueToMatchOn]]
}
