import shuffle from 'lodash-es/shuffle.js'
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import {andThen, type MaybePromise} from '../../support/async.js'
import type {Item} from '../../workflow/items.js'
import {evaluateCode} from '../code/any-language.js'
import {defineNode} from '../define-node.js'
import {blaming} from '../shared/blame.js'
import {getField, requireField} from '../shared/fields.js'
import {flag, listOf, text} from '../shared/parameters.js'
import {compareKeyed} from './ordering.js'

/** Does what the sample in n8n's editor does. An export leaves that sample out. */
const BY_MY_FIELD = 'return Number(a.json.myField > b.json.myField) - Number(a.json.myField < b.json.myField)'

export const sortParameters = z.object({
  type: z.enum(['simple', 'random', 'code']).default('simple'),
  sortFieldsUi: z
    .object({sortField: listOf({fieldName: text(), order: z.enum(['ascending', 'descending']).default('ascending')})})
    .prefault({}),
  code: text(BY_MY_FIELD),
  options: z.object({disableDotNotation: flag(false)}).prefault({}),
})

type Parameters = z.output<typeof sortParameters>

export const sort = defineNode({
  type: 'n8n-nodes-base.sort',
  versions: [1],
  readsParametersOnce: true,
  parameters: sortParameters,
  run: sortItems,
})

export function sortItems(context: NodeContext<Parameters>): MaybePromise<NodeResult> {
  const parameters = context.parameters.forItem(0)
  if (parameters.type === 'simple') return {outputs: [byFields(context.items, parameters)]}
  if (parameters.type === 'random') return {outputs: [shuffle(context.items)]}
  const sorted = blaming('code', () => byCode(context, parameters.code))
  return andThen(sorted, (items) => ({outputs: [items]}))
}

function byFields(items: readonly Item[], {sortFieldsUi: {sortField: fields}, options}: Parameters): Item[] {
  const parameter = 'sortFieldsUi'
  if (fields.length === 0) throw new NodeOperationError('No fields to sort by are named', {parameter})
  const dotNotation = !options.disableDotNotation
  for (const {fieldName} of fields) requireField(items, fieldName, dotNotation, parameter)
  const descending = fields.map(({order}) => order === 'descending')
  const keyed = items.map((item) => ({
    item,
    values: fields.map(({fieldName}) => {
      const value = getField(item.json, fieldName, dotNotation)
      return typeof value === 'string' ? value.toLowerCase() : value
    }),
  }))
  return keyed.sort((a, b) => compareKeyed(a, b, descending)).map(({item}) => item)
}

/** Only the new order comes back from the sandbox, so the items keep their files and lineage. */
async function byCode(context: NodeContext<unknown>, code: string): Promise<Item[]> {
  if (!/\breturn\b/.test(code)) throw new NodeOperationError("The code to sort by has no 'return'")
  const body = `const compare = (a, b) => {${code}\n}\nreturn [...items.keys()].sort((a, b) => compare(items[a], items[b]))`
  const order = await evaluateCode(context, body)
  const sorted = Array.isArray(order) ? order.flatMap((index) => context.items[Number(index)] ?? []) : []
  if (sorted.length !== context.items.length) throw new NodeOperationError('The code must only compare a and b')
  return sorted
}
