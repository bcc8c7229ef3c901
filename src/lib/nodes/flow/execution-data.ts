import {z} from 'zod'
import {setCustomData} from '../../expressions/custom-data.js'
import {defineNode} from '../define-node.js'
import {mapItems} from '../shared/each-item.js'
import {anything, listOf, text} from '../shared/parameters.js'

export const executionData = defineNode({
  type: 'n8n-nodes-base.executionData',
  versions: [1, 1.1],
  parameters: z.object({dataToSave: z.object({values: listOf({key: text(), value: anything()})}).prefault({})}),
  run(context) {
    const saved = mapItems(context, (item, index) => {
      for (const {key, value} of context.parameters.forItem(index).dataToSave.values) {
        setCustomData(context.scope.customData, key, context.node.typeVersion > 1 ? (value ?? '') : value)
      }
      return item
    })
    return {outputs: [saved]}
  },
})
