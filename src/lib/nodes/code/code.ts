import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {runSource} from './any-language.js'
import type {CodeContext} from './context.js'
import {checkItemKeys, returnedObjects, toItems} from './returned-items.js'
import {type CodeLanguage, codeError, LANGUAGES, returnedValue} from './run-code.js'

export const code = defineNode({
  type: 'n8n-nodes-base.code',
  versions: [1, 2],
  verbatim: ['jsCode', 'pythonCode'],
  readsParametersOnce: true,
  parameters: z.object({
    mode: z.enum(['runOnceForAllItems', 'runOnceForEachItem']).default('runOnceForAllItems'),
    language: z.enum(LANGUAGES).default('javaScript'),
    jsCode: z.string().default(''),
    pythonCode: z.string().default(''),
  }),
  async run(context) {
    const {mode, jsCode, pythonCode, ...given} = context.parameters.forItem(0)
    const language = context.node.typeVersion === 1 ? 'javaScript' : given.language
    const run = mode === 'runOnceForAllItems' ? forAllItems : forEachItem
    return {outputs: [await run(context, language === 'javaScript' ? jsCode : pythonCode, language)]}
  },
})

/** It asks no model when it runs: the editor has stored the code that a model wrote. */
export const aiTransform = defineNode({
  type: 'n8n-nodes-base.aiTransform',
  versions: [1],
  verbatim: ['jsCode'],
  readsParametersOnce: true,
  parameters: z.object({jsCode: z.string().default('')}),
  async run(context) {
    const {jsCode} = context.parameters.forItem(0)
    if (!jsCode) throw new NodeOperationError("It has no code. Generate that from its instructions in n8n's editor")
    return {outputs: [await forAllItems(context, jsCode, 'javaScript')]}
  },
})

/** As in n8n, what the code throws can become an item, while output of the wrong shape always fails the node. */
function failedItem({continueOnFail}: CodeContext, error: Error, item?: number): Item {
  if (!continueOnFail) throw error
  return {json: {error: error.message}, pairedItem: item === undefined ? undefined : {item}}
}

async function forAllItems(context: CodeContext, body: string, language: CodeLanguage): Promise<Item[]> {
  const [result = {}] = await runSource(context, body, {language})
  if (result.failure) return [failedItem(context, codeError(result.failure))]
  const value = returnedValue(result)
  if (value === null) return []
  const objects = returnedObjects(value)
  checkItemKeys(objects)
  return toItems(objects)
}

async function forEachItem(context: CodeContext, body: string, language: CodeLanguage): Promise<Item[]> {
  const barred = /\$input\.(first|last|all|itemMatching)/.exec(body)?.[1]
  if (barred) {
    throw new NodeOperationError(`Can't use .${barred}() here`, {
      description: "This is only available in 'Run Once for All Items' mode",
    })
  }
  const results = await runSource(context, body, {language, perItem: true})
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
