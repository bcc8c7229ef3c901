import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {ChildRequest, ChildResult} from '../../engine/host.js'
import {pairWithAll} from '../../engine/lineage.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import {isJsonObject, parseJson} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {parseWorkflow} from '../../workflow/parse.js'
import {defineNode} from '../define-node.js'
import {tolerate} from '../shared/each-item.js'
import {anything, flag} from '../shared/parameters.js'
import {withMappedInputs, workflowInputs} from './inputs.js'

const schema = z.object({
  source: z.enum(['database', 'parameter']).default('database'),
  workflowId: anything(),
  workflowJson: anything(),
  workflowInputs,
  mode: z.enum(['once', 'each']).default('once'),
  options: z.object({waitForSubWorkflow: flag(true)}).prefault({}),
})

type Context = NodeContext<z.output<typeof schema>>

/** From version 1.1 the id is inside a resource locator. */
export function workflowIdOf(parameter: unknown): string {
  return `${(isJsonObject(parameter) ? parameter.value : parameter) ?? ''}`.trim()
}

export const executeWorkflow = defineNode({
  type: 'n8n-nodes-base.executeWorkflow',
  versions: [1, 1.1, 1.2, 1.3, 1.4],
  parameters: schema,
  callee({parameters: {source = 'database', workflowId}}) {
    const id = workflowIdOf(workflowId)
    return source === 'database' && id && !id.startsWith('=') ? id : undefined
  },
  issues: ({parameters: {source = 'database', workflowId}}) =>
    source === 'database' && !workflowIdOf(workflowId) ? ['it names no workflow'] : [],
  unsupported: ({parameters: {source}}) =>
    source === 'localFile' || source === 'url'
      ? [`loading the sub-workflow from a ${source === 'url' ? 'URL' : 'file'}`]
      : [],
  run: (context) => (context.parameters.forItem(0).mode === 'each' ? runForEach(context) : runOnce(context)),
})

async function runOnce(context: Context): Promise<NodeResult> {
  const {items} = context
  try {
    const result = await call(context, 0, items, false)
    const metadata = {subExecution: result.link, subExecutionsCount: 1}
    if (result.status === 'success') return {outputs: result.outputs, metadata}
    return {outputs: [items], metadata, pause: result.status === 'waiting' ? {for: 'children'} : undefined}
  } catch (error) {
    const {message} = tolerate(context, error, 0)
    return {outputs: [[{json: {error: message}, pairedItem: pairWithAll([items])}]]}
  }
}

/** Children that wait do so side by side. When the last has ended the node runs again, and finds every result stored. */
async function runForEach(context: Context): Promise<NodeResult> {
  const {items, host} = context
  const outputs: Item[][] = [[]]
  const add = (branch: number, item: Item, {pairedItem}: Item): void => {
    outputs[branch] ??= []
    outputs[branch].push({...item, pairedItem})
  }
  let isWaiting = false
  for (const [index, item] of items.entries()) {
    if (host.isStopped) break
    try {
      const result = await call(context, index, [item], true)
      isWaiting ||= result.status === 'waiting'
      if (result.status !== 'success') add(0, item, item)
      else for (const [branch, made] of result.outputs.entries()) for (const each of made) add(branch, each, item)
    } catch (error) {
      add(0, {json: {error: tolerate(context, error, index).message}}, item)
    }
  }
  const metadata = {subExecutionsCount: items.length}
  return isWaiting ? {outputs: [items], metadata, pause: {for: 'children'}} : {outputs, metadata}
}

/** `items` start at the input's item `first`. A child's failure is thrown. */
async function call(
  context: Context,
  first: number,
  items: readonly Item[],
  isOneOfMany: boolean,
): Promise<ChildResult> {
  const {node, parameters, effects} = context
  const given = parameters.forItem(first)
  const maps = node.typeVersion >= 1.2 && given.source === 'database' && node.parameters.workflowInputs
  const inputOf = (item: Item, index: number): Item =>
    withMappedInputs(item, parameters.forItem(first + index).workflowInputs, first + index, context)
  const result = await effects.runChild(first, {
    workflow: given.source === 'database' ? {id: workflowIdOf(given.workflowId)} : inline(given.workflowJson),
    items: maps ? items.map(inputOf) : items,
    awaited: given.options.waitForSubWorkflow,
    isOneOfMany,
  })
  if (result.status !== 'error') return result
  const {message, description, httpCode} = result.error
  const origin = `It failed in execution ${result.link.executionId}.`
  throw new NodeOperationError(message, {httpCode, description: description ? `${description} ${origin}` : origin})
}

export function inline(json: unknown): ChildRequest['workflow'] {
  return {definition: parseWorkflow(typeof json === 'string' ? parseJson(json) : json)}
}
