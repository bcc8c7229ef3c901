import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext} from '../../engine/node-type.js'
import {countPlaceholders, runAuthorQuery} from './author-query.js'
import type {Work} from './batch.js'
import {type Parameters, splitAtCommas} from './parameters.js'
import {identifier, joined, type Sql, sql, verbatim} from './sql.js'
import {columnList, describeOnce, type Row, tableName} from './table.js'

const clause = (isWanted: unknown, text: string): Sql => verbatim(isWanted ? text : '')

export function workOf({node, items, parameters}: NodeContext<Parameters>): Work {
  const describe = describeOnce()
  return async (index, query) => {
    const given = parameters.forItem(index)
    const {operation, options} = given
    if (operation === 'executeQuery') return runAuthorQuery(given.query, valuesOf(given), query)
    const name = tableName(given.schema, given.table)
    if (operation === 'select') return query(select(name, given))
    if (operation === 'deleteTable') return query(remove(name, given))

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

/**
 * An expression that gives a list gives several parameters. One that gives text is split at its commas only when the
 * query would otherwise lack parameters, so that a comma in a user's text cannot push the next value aside.
 */
function valuesOf({query, options}: Parameters): unknown[] {
  const whole = options.queryReplacement.flat()
  const isShort = whole.length > 0 && whole.length < countPlaceholders(query)
  const values = isShort
    ? whole.flatMap((value) => (typeof value === 'string' ? splitAtCommas(value) : [value]))
    : whole
  return options.replaceEmptyStrings ? values.map((value) => (value === '' ? null : value)) : values
}

function select(name: Sql, given: Parameters): Sql {
  const order = given.sort.values.map(({column, direction}) => sql`${identifier(column)} ${verbatim(direction)}`)
  const sorting = sql`${clause(order.length, ' ORDER BY ')}${joined(order)}`
  const limit = given.returnAll ? null : given.limit
  return sql`SELECT ${columnList(given.options.outputColumns)} FROM ${name}${where(given)}${sorting} LIMIT ${limit}`
}

function remove(name: Sql, given: Parameters): Sql {
  if (given.deleteCommand === 'delete') return sql`DELETE FROM ${name}${where(given)}`
  const cascade = clause(given.options.cascade, ' CASCADE')
  if (given.deleteCommand === 'drop') return sql`DROP TABLE IF EXISTS ${name}${cascade}`
  return sql`TRUNCATE TABLE ${name}${clause(given.restartSequences, ' RESTART IDENTITY')}${cascade}`
}

function where({where: {values}, combineConditions}: Parameters): Sql {
  const tests = values.map((test) => {
    const start = sql`${identifier(test.column)} ${verbatim(test.condition === 'equal' ? '=' : test.condition)}`
    return test.condition.startsWith('IS ') ? start : sql`${start} ${test.value}`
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
