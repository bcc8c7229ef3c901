import {z} from 'zod'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import {defineNode} from '../define-node.js'

export const limitParameters = z.object({
  maxItems: z.coerce.number().default(1),
  keep: z.enum(['firstItems', 'lastItems']).default('firstItems'),
})

export const limit = defineNode({
  type: 'n8n-nodes-base.limit',
  versions: [1],
  readsParametersOnce: true,
  parameters: limitParameters,
  run: limitItems,
})

export function limitItems({items, parameters}: NodeContext<z.output<typeof limitParameters>>): NodeResult {
  const {maxItems, keep} = parameters.forItem(0)
  if (maxItems >= items.length) return {outputs: [items]}
  return {outputs: [keep === 'firstItems' ? items.slice(0, maxItems) : items.slice(items.length - maxItems)]}
}
