import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import type {CodeContext} from './context.js'
import {checkItemKeys, returnedObjects, toItems} from './returned-items.js'
import {codeError, returnedValue, runCode} from './run-code.js'

export const code = defineNode({
  type: 'n8n-nodes-base.code',
  versions: [1, 2],
  verbatim: ['jsCode', 'pythonCode'],
  readsParametersOnce: true,
  parameters: z.object({
    mode: z.enum(['runOnceForAllItems', 'runOnceForEachItem']).default('runOnceForAllItems'),
    language: z.string().default('javaScript'),
    jsCode: z.string().default(''),
  }),
  unsupported: ({parameters: {language = 'javaScript'}, typeVersion}) =>
    language === 'javaScript' || typeVersion === 1 ? [] : [`Python code (language: ${language})`],
  async run(context) {
    const {mode, jsCode} = context.parameters.forItem(0)
    return {outputs: [await (mode === 'runOnceForAllItems' ? forAllItems : forEachItem)(context, jsCode)]}
  },
})

/** As in n8n, what the code throws can become an item, while output of the wrong shape always fails the node. */
function failedItem({continueOnFail}: CodeContext, error: Error, item?: number): Item {
  if (!continueOnFail) throw error
  return {json: {error: error.message}, pairedItem: item === undefined ? undefined : {item}}
}

async function forAllItems(context: CodeContext, body: string): Promise<Item[]> {
  const [result = {}] = await runCode(context, body)
  if (result.failure) return [failedItem(context, codeError(result.failure))]
  const value = returnedValue(result)
  if (value === null) return []
  const objects = returnedObjects(value)
  checkItemKeys(objects)
  return toItems(objects)
}

async function forEachItem(context: CodeContext, body: string): Promise<Item[]> {
  const barred = /\$input\.(first|last|all|itemMatching)/.exec(body)?.[1]
  if (barred) {
    throw new NodeOperationError(`Can't use .${barred}() here`, {
      description: "This is only available in 'Run Once for All Items' mode",
    })
  }
  const results = await runCode(context, body, {perItem: true})
  return results.flatMap((result, itemIndex): Item[] => {
    if (result.failure) return [failedItem(context, codeError(result.failure, itemIndex), itemIndex)]
    const value = returnedValue(result, itemIndex)
    if (!value) return []
    if (!isJsonObject(value)) {
      throw new NodeOperationError(`Code doesn't return a single object [item ${itemIndex}]`, {
        itemIndex,
        description: "To output several items, use the 'Run Once for All Items' mode.",
      })
    }
    if ('binary' in value && !('json' in value)) checkItemKeys([value])
    const [{json, binary}] = toItems([value], itemIndex) as [Item]
    return [{json, ...(binary && {binary}), pairedItem: {item: itemIndex}}]
  })
}
