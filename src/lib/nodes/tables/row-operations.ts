import {NodeOperationError} from '../../engine/errors.js'
import {
  type Condition,
  type Filter,
  type Row,
  type RowSearch,
  SYSTEM_COLUMNS,
  type Values,
} from '../../engine/tables.js'
import {isExpression} from '../../expressions/template.js'
import {isJsonObject, stringsIn} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {mapItemsAsync} from '../shared/each-item.js'
import {type Context, nameOf, perform, referenceOf} from './calls.js'
import type {Parameters, RowOperation} from './parameters.js'

const CHANGES = {update: 'Updating', upsert: 'Upserting into', deleteRows: 'Deleting from'}

export const rowOperations: Record<RowOperation, (context: Context) => Promise<Item[]>> = {
  insert(context) {
    const isTablePerItem = stringsIn(context.node.parameters.dataTableId).some(isExpression)
    if (!isTablePerItem) return insert(context, 0, context.items)
    return mapItemsAsync(context, (item, index) => insert(context, index, [item]))
  },
  get: (context) =>
    mapItemsAsync(context, async (_, index) => {
      const given = context.parameters.forItem(index)
      const order = given.orderBy
        ? {by: given.orderByColumn, isDescending: given.orderByDirection === 'DESC'}
        : undefined
      const limit = given.returnAll ? undefined : given.limit || undefined
      return itemsOf(await read(context, index, {filter: filterOf(given), order, limit}))
    }),
  rowExists: (context) => passIf(context, true),
  rowNotExists: (context) => passIf(context, false),
  update: (context) => change(context, 'update'),
  upsert: (context) => change(context, 'upsert'),
  deleteRows: (context) => change(context, 'deleteRows'),
}

/** Stores the items from one index on in one write, so that a bad one stores none. */
async function insert(context: Context, from: number, items: readonly Item[]): Promise<Item[]> {
  const first = context.parameters.forItem(from)
  const table = referenceOf(first)
  const values = items.map((item, at) => valuesOf(context.parameters.forItem(from + at), item))
  const stored = await perform(
    context,
    from,
    {label: `Inserting into ${nameOf(table)}`, changes: true},
    async (tables) => {
      const rows = await tables.insert(table, values)
      return first.options.optimizeBulk ? [{success: true, insertedRows: rows.length}] : rows
    },
  )
  return stored.map((json, at) => ({json, pairedItem: items[at]?.pairedItem}))
}

function read(context: Context, index: number, search: RowSearch): Promise<Row[]> {
  const table = referenceOf(context.parameters.forItem(index))
  const call = {label: `Reading ${nameOf(table)}`, changes: false}
  return perform(context, index, call, (tables) => tables.rows(table, search))
}

function passIf(context: Context, exists: boolean): Promise<Item[]> {
  return mapItemsAsync(context, async (item, index) => {
    const rows = await read(context, index, {filter: filterOf(context.parameters.forItem(index)), limit: 1})
    return rows.length > 0 === exists ? item : undefined
  })
}

function change(context: Context, operation: keyof typeof CHANGES): Promise<Item[]> {
  return mapItemsAsync(context, async (item, index) => {
    const given = context.parameters.forItem(index)
    const table = referenceOf(given)
    const {dryRun} = given.options
    const data = operation === 'deleteRows' ? {} : valuesOf(given, item)
    const update = {filter: filterOf(given), data, dryRun, returnData: true}
    const call = {label: `${CHANGES[operation]} ${nameOf(table)}`, changes: !dryRun}
    return itemsOf(await perform(context, index, call, (tables) => tables[operation](table, update)))
  })
}

function filterOf({matchType, filters}: Parameters): Filter {
  const conditions = filters.conditions.map((given): Condition => {
    const {keyName: columnName, condition} = given
    if (condition === 'isEmpty' || condition === 'isNotEmpty') return {columnName, condition}
    if (condition !== 'isTrue' && condition !== 'isFalse') return {columnName, condition, value: given.keyValue}
    return {columnName, condition: 'eq', value: condition === 'isTrue'}
  })
  return {type: matchType === 'allConditions' ? 'and' : 'or', filters: conditions}
}

function valuesOf({columns}: Parameters, {json}: Item): Values {
  if (columns.mappingMode === 'autoMapInputData') {
    return Object.fromEntries(Object.entries(json).filter(([name]) => !SYSTEM_COLUMNS.includes(name)))
  }
  // Copying reads each field, so an expression's error is raised before anything is noted as begun.
  if (isJsonObject(columns.value)) return {...columns.value}
  throw new NodeOperationError('No values are set for the columns', {parameter: 'columns'})
}

function itemsOf(rows: readonly Row[]): Item[] {
  return rows.map((json) => ({json}))
}
