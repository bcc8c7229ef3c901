import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {setOwn} from '../../support/json.js'
import {defineNode} from '../define-node.js'
import {mapItems} from '../shared/each-item.js'
import {anything, listOf, text} from '../shared/parameters.js'

const MAX_ENTRIES = 10
const MAX_KEY_LENGTH = 50
const MAX_VALUE_LENGTH = 512

export const executionData = defineNode({
  type: 'n8n-nodes-base.executionData',
  versions: [1, 1.1],
  parameters: z.object({dataToSave: z.object({values: listOf({key: text(), value: anything()})}).prefault({})}),
  run(context) {
    const saved = mapItems(context, (item, index) => {
      for (const {key, value} of context.parameters.forItem(index).dataToSave.values) {
        save(context.scope.customData, key, context.node.typeVersion > 1 ? (value ?? '') : value)
      }
      return item
    })
    return {outputs: [saved]}
  },
})

function save(customData: Record<string, string>, key: string, value: unknown): void {
  if (typeof value !== 'string' && typeof value !== 'number') {
    throw new NodeOperationError(`Custom data values must be a string (key "${key}")`)
  }
  if (/\W/.test(key)) {
    throw new NodeOperationError(`Custom data key can only contain letters, numbers, and underscores (key "${key}")`)
  }
  const name = key.slice(0, MAX_KEY_LENGTH)
  if (Object.hasOwn(customData, name) || Object.keys(customData).length < MAX_ENTRIES) {
    setOwn(customData, name, String(value).slice(0, MAX_VALUE_LENGTH))
  }
}
