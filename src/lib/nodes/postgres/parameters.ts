import {z} from 'zod'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {anything, flag, listOf, names, text} from '../shared/parameters.js'
import {entriesOf} from './query-parameters.js'

const locator = (fallback: string) =>
  z.preprocess((given) => (isJsonObject(given) ? given.value : given), text(fallback)).default(fallback)

const condition = z.enum(['equal', '!=', 'LIKE', '>', '<', '>=', '<=', 'IS NULL', 'IS NOT NULL']).default('equal')

/** Versions 2 and later. */
export const parameters = z.object({
  operation: z.enum(['deleteTable', 'executeQuery', 'insert', 'upsert', 'select', 'update']).default('insert'),
  schema: locator('public'),
  table: locator(''),
  query: text(),
  deleteCommand: z.enum(['truncate', 'delete', 'drop']).default('truncate'),
  restartSequences: flag(false),
  where: z.object({values: listOf({column: text(), condition, value: anything()})}).prefault({}),
  combineConditions: z.enum(['AND', 'OR']).default('AND'),
  sort: z.object({values: listOf({column: text(), direction: z.enum(['ASC', 'DESC']).default('ASC')})}).prefault({}),
  returnAll: flag(false),
  limit: z.coerce.number().int().min(0).default(50),
  columns: z
    .object({
      mappingMode: z.enum(['autoMapInputData', 'defineBelow']).default('defineBelow'),
      value: z.record(z.string(), z.unknown()).nullish(),
      matchingColumns: names(),
    })
    .prefault({}),
  // What versions 2 and 2.1 have in place of `columns`.
  dataMode: z.enum(['autoMapInputData', 'defineBelow']).default('autoMapInputData'),
  valuesToSend: z.object({values: listOf({column: text(), value: anything()})}).prefault({}),
  columnToMatchOn: text(),
  valueToMatchOn: anything(),
  options: z
    .object({
      cascade: flag(false),
      skipOnConflict: flag(false),
      replaceEmptyStrings: flag(false),
      outputColumns: names(),
      connectionTimeout: z.coerce.number().default(30),
      delayClosingIdleConnection: z.coerce.number().default(0),
      queryBatching: z.enum(['single', 'independently', 'transaction']).default('single'),
      largeNumbersOutput: z.enum(['numbers', 'text']).default('text'),
      queryReplacement: listOf({value: z.unknown().optional(), isSpare: flag(false)}),
      treatQueryParametersInSingleQuotesAsText: flag(false),
    })
    .prefault({}),
})

export type Parameters = z.output<typeof parameters>

/** A query's `{{ }}` blocks are evaluated whether or not it is marked as an expression. */
export function asTemplate(query: Json | undefined): Json | undefined {
  return typeof query === 'string' && query.includes('{{') ? query.replace(/^=?/, '=') : query
}

/** Makes a list of the query's parameters, so that each expression among them is evaluated on its own. */
export function translate({parameters}: WorkflowNode): JsonObject {
  const options = isJsonObject(parameters.options) ? parameters.options : {}
  return {
    ...parameters,
    query: asTemplate(parameters.query),
    options: {...options, queryReplacement: entriesOf(options.queryReplacement)},
  }
}
