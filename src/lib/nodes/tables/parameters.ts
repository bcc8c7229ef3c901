import {z} from 'zod'
import {COLUMN_TYPES, COMPARISONS} from '../../engine/tables.js'
import {isExpression} from '../../expressions/template.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {anything, flag, listOf, text} from '../shared/parameters.js'

export type RowOperation = 'insert' | 'get' | 'rowExists' | 'rowNotExists' | 'update' | 'upsert' | 'deleteRows'
export type TableOperation = 'list' | 'create' | 'update' | 'clear' | 'delete'

export const parameters = z.object({
  resource: z.enum(['row', 'table']).default('row'),
  operation: z.string(),
  dataTableId: z.object({mode: text('list'), value: text(), cachedResultName: text()}).prefault({}),
  matchType: z.enum(['anyCondition', 'allConditions']).default('anyCondition'),
  filters: z
    .object({
      conditions: listOf({
        keyName: text('id'),
        condition: z.enum([...COMPARISONS, 'isTrue', 'isFalse']).default('eq'),
        keyValue: anything(),
      }),
    })
    .prefault({}),
  columns: z
    .object({
      mappingMode: text('defineBelow'),
      value: anything(null),
      column: listOf({name: text(), type: z.enum(COLUMN_TYPES).default('string')}),
    })
    .prefault({}),
  returnAll: flag(false),
  limit: z.coerce.number().int().min(0).default(50),
  orderBy: flag(false),
  orderByColumn: text('createdAt'),
  orderByDirection: z.enum(['ASC', 'DESC']).default('DESC'),
  tableName: text(),
  newName: text(),
  options: z
    .object({
      dryRun: flag(false),
      optimizeBulk: flag(false),
      // The editor shows it as on, but it counts only once it has been added.
      createIfNotExists: flag(false),
      filterName: text(),
      sortField: z.enum(['name', 'createdAt', 'updatedAt']).default('name'),
      sortDirection: z.enum(['asc', 'desc']).default('asc'),
    })
    .prefault({}),
})

export type Parameters = z.output<typeof parameters>

/** Fills in the defaults that depend on the resource, and keeps a table's remembered name only where it can be trusted. */
export function translate({parameters: given}: WorkflowNode): JsonObject {
  const defaults: JsonObject = given.resource === 'table' ? {operation: 'list', returnAll: true} : {operation: 'insert'}
  const {dataTableId = {}} = given
  const locator = isJsonObject(dataTableId) ? dataTableId : {mode: 'id', value: dataTableId}
  const {cachedResultName = '', ...rest} = locator
  // Beside a typed id or an expression, the name is that of some earlier choice.
  const isPicked = (locator.mode ?? 'list') === 'list' && !isExpression(locator.value)
  return {...defaults, ...given, dataTableId: isPicked ? {...rest, cachedResultName} : rest}
}
