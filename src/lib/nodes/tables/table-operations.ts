import type {Table, Tables} from '../../engine/tables.js'
import type {JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {mapItemsAsync} from '../shared/each-item.js'
import {type Context, perform, referenceOf} from './calls.js'
import type {Parameters, TableOperation} from './parameters.js'

type Operation = (context: Context) => Promise<Item[]>

export const tableOperations: Record<TableOperation, Operation> = {
  list: forEachItem({label: 'Listing data tables', changes: false}, async (tables, given) => {
    const {filterName: name, sortField: by, sortDirection} = given.options
    const all = await tables.list({name, order: {by, isDescending: sortDirection === 'desc'}})
    return (given.returnAll ? all : all.slice(0, given.limit || undefined)).map(shown)
  }),
  create: forEachItem({label: 'Creating a data table', changes: true}, async (tables, given) => [
    shown(
      await tables.create(given.tableName, given.columns.column, {acceptsExisting: given.options.createIfNotExists}),
    ),
  ]),
  update: forEachItem({label: 'Renaming a data table', changes: true}, async (tables, given) => [
    {success: true, name: (await tables.rename(referenceOf(given), given.newName)).name},
  ]),
  clear: forEachItem({label: 'Clearing a data table', changes: true}, async (tables, given) => [
    {success: true, deletedCount: await tables.clear(referenceOf(given))},
  ]),
  delete: forEachItem({label: 'Deleting a data table', changes: true}, async (tables, given) => [
    {success: true, deletedTableId: (await tables.delete(referenceOf(given))).id},
  ]),
}

function forEachItem(
  call: {label: string; changes: boolean},
  work: (tables: Tables, given: Parameters) => Promise<JsonObject[]>,
): Operation {
  return (context) =>
    mapItemsAsync(context, async (_, index) => {
      const results = await perform(context, index, call, (tables) => work(tables, context.parameters.forItem(index)))
      return results.map((json) => ({json}))
    })
}

function shown({id, name, columns, projectId, createdAt, updatedAt}: Table): JsonObject {
  return {id, name, columns, projectId, createdAt, updatedAt}
}
