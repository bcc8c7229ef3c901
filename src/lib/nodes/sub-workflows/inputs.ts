import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext} from '../../engine/node-type.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {CONVERT} from '../shared/convert.js'
import {flag, listOf, text} from '../shared/parameters.js'

export const workflowInputs = z
  .object({
    value: z.record(z.string(), z.unknown()).nullish(),
    schema: listOf({id: text(), type: text('any')}),
    attemptToConvertTypes: flag(false),
    convertFieldsToString: flag(false),
  })
  .prefault({})

const IS_OF_TYPE = {
  string: (value: unknown): boolean => typeof value === 'string',
  number: (value: unknown): boolean => typeof value === 'number',
  boolean: (value: unknown): boolean => typeof value === 'boolean',
  array: Array.isArray,
  object: isJsonObject,
}

/** The item with the fields that the caller maps for its sub-workflow, each checked against its declared type. */
export function withMappedInputs(
  item: Item,
  {value, schema, attemptToConvertTypes, convertFieldsToString}: z.output<typeof workflowInputs>,
  itemIndex: number,
  {node}: Pick<NodeContext<unknown>, 'node'>,
): Item {
  if (!value || schema.length === 0) return item
  const checked = (name: string, given: unknown): unknown => {
    const type = schema.find(({id}) => id === name)?.type as keyof typeof IS_OF_TYPE
    if (given === undefined || given === null || !Object.hasOwn(IS_OF_TYPE, type) || IS_OF_TYPE[type](given))
      return given
    // Older versions take anything for a string.
    if (type === 'string' && !convertFieldsToString && node.typeVersion < 1.4) return given
    const converted = attemptToConvertTypes ? CONVERT[type](given) : undefined
    if (converted !== undefined) return converted
    throw new NodeOperationError(`Invalid input for '${name}' [item ${itemIndex}]`, {
      itemIndex,
      parameter: `workflowInputs.${name}`,
      description: `The sub-workflow expects ${type === 'array' || type === 'object' ? 'an' : 'a'} ${type}.`,
    })
  }
  const mapped = Object.entries(value).map(([name, given]) => [name, checked(name, given) as Json])
  return {...item, json: {...item.json, ...(JSON.parse(JSON.stringify(Object.fromEntries(mapped))) as JsonObject)}}
}
