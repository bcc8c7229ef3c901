// The two nodes that Code replaced.
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {CodeResult} from '../../sandbox/code-protocol.js'
import {isJsonObject, type Json} from '../../support/json.js'
import {defineNode} from '../define-node.js'
import {mapItems, tolerate} from '../shared/each-item.js'
import {checkedBinary, returnedObjects, toItems} from './returned-items.js'
import {returnedValue, runCode} from './run-code.js'

/** An export omits code that is still the editor's example, which adds one field. */
const common = (example: string) => ({
  versions: [1],
  verbatim: ['functionCode'],
  readsParametersOnce: true,
  parameters: z.object({functionCode: z.string().default(example)}),
})

function outcome({continueOnFail}: {continueOnFail: boolean}, result: CodeResult = {}): Json | undefined {
  if (!result.failure) return returnedValue(result)
  const {message, description, line} = result.failure
  // An error item holds the bare message, as in n8n. A failed run there does not.
  throw new NodeOperationError(continueOnFail ? message : `The function failed: ${message}`, {
    description: description ?? (line ? `On line ${line}` : undefined),
  })
}

export const functionNode = defineNode({
  type: 'n8n-nodes-base.function',
  ...common('for (const item of items) item.json.myNewField = 1\nreturn items'),
  async run(context) {
    const [result] = await runCode(context, context.parameters.forItem(0).functionCode, {dialect: 'function'})
    try {
      return {outputs: [toItems(returnedObjects(outcome(context, result)))]}
    } catch (error) {
      return {outputs: [[{json: {error: tolerate(context, error, 0).message}, pairedItem: {item: 0}}]]}
    }
  },
})

export const functionItem = defineNode({
  type: 'n8n-nodes-base.functionItem',
  ...common('item.myNewField = 1\nreturn item'),
  async run(context) {
    const {functionCode} = context.parameters.forItem(0)
    const results = await runCode(context, functionCode, {dialect: 'functionItem', perItem: true})
    const output = mapItems(context, (_item, index) => {
      const json = outcome(context, results[index])
      if (!isJsonObject(json))
        throw new NodeOperationError('No data got returned. Always an object has to be returned!')
      const binary = results[index]?.binary
      return binary ? {json, binary: checkedBinary(binary, index)} : {json}
    })
    return {outputs: [output]}
  },
})
