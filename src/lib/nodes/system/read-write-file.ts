import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {ExecutionHost} from '../../engine/host.js'
import type {NodeContext} from '../../engine/node-type.js'
import type {BinaryData, Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {mapItemsAsync} from '../shared/each-item.js'
import {fileOf} from '../shared/item-file.js'
import {flag, missing, text} from '../shared/parameters.js'
import {findFiles, readFromDisk, writeToDisk} from './disk.js'

const writing = z.object({
  fileName: text(),
  dataPropertyName: text('data'),
  options: z.object({append: flag(false)}).prefault({}),
})

const parameters = writing.extend({
  operation: z.enum(['read', 'write']).default('read'),
  fileSelector: text(),
  options: z
    .object({
      fileExtension: text(),
      fileName: text(),
      mimeType: text(),
      dataPropertyName: text('data'),
      literalBrackets: flag(true),
      append: flag(false),
    })
    .prefault({}),
})

export const readWriteFile = defineNode({
  type: 'n8n-nodes-base.readWriteFile',
  versions: [1, 1.1],
  parameters,
  issues: (node) => missing(node, node.parameters.operation === 'write' ? 'fileName' : 'fileSelector'),
  async run(context) {
    const {node} = context
    const output = await mapItemsAsync(context, async (item, index) => {
      const given = context.parameters.forItem(index)
      if (given.operation === 'write') return write(item, index, given, context)
      const found = await reading(context, index, given.fileSelector, () => read(given, context.host))
      if (found.length > 0 || node.typeVersion === 1) return found
      throw new NodeOperationError(`No file matches ${given.fileSelector}`, {parameter: 'fileSelector'})
    })
    return {outputs: [output]}
  },
})

async function read({fileSelector, options}: z.output<typeof parameters>, host: ExecutionHost): Promise<Item[]> {
  const pattern = options.literalBrackets ? fileSelector.replace(/(?<!\\)[()[\]]/g, '\\$&') : fileSelector
  const items: Item[] = []
  for (const path of await findFiles(pattern, host)) {
    const file = await readFromDisk(path, host)
    for (const name of ['fileName', 'fileExtension', 'mimeType'] as const) if (options[name]) file[name] = options[name]
    const {mimeType, fileType, fileName, fileExtension, fileSize} = file
    const json = {mimeType, fileType, fileName, fileExtension, fileSize}
    items.push({json, binary: {[options.dataPropertyName || 'data']: file}})
  }
  return items
}

function reading<T>({effects}: NodeContext<unknown>, index: number, path: string, work: () => Promise<T>): Promise<T> {
  return effects.perform(index, {label: `Reading ${path}`, isRepeatable: true}, work)
}

async function write(
  item: Item,
  index: number,
  given: z.output<typeof writing>,
  {host, effects}: NodeContext<unknown>,
): Promise<Item> {
  const {fileName, dataPropertyName, options} = given
  const file = fileOf(item, dataPropertyName, 'dataPropertyName')
  const effect = {label: `Writing ${fileName}`, isRepeatable: false}
  await effects.perform(index, effect, () => writeToDisk(fileName, file, options.append, host))
  return {...item, json: {...item.json, fileName}}
}

// The three nodes that Read/Write Files replaced.

export const writeBinaryFile = defineNode({
  type: 'n8n-nodes-base.writeBinaryFile',
  versions: [1],
  parameters: writing,
  issues: (node) => missing(node, 'fileName'),
  run: async (context) => ({
    outputs: [
      await mapItemsAsync(context, (item, index) => write(item, index, context.parameters.forItem(index), context)),
    ],
  }),
})

export const readBinaryFile = defineNode({
  type: 'n8n-nodes-base.readBinaryFile',
  versions: [1],
  parameters: z.object({filePath: text(), dataPropertyName: text('data')}),
  issues: (node) => missing(node, 'filePath'),
  async run(context) {
    const output = await mapItemsAsync(context, async (item, index) => {
      const {filePath, dataPropertyName} = context.parameters.forItem(index)
      const file = await reading(context, index, filePath, () => readFromDisk(filePath, context.host))
      return {...item, binary: {...item.binary, [dataPropertyName]: file}}
    })
    return {outputs: [output]}
  },
})

export const readBinaryFiles = defineNode({
  type: 'n8n-nodes-base.readBinaryFiles',
  versions: [1],
  parameters: z.object({fileSelector: text(), dataPropertyName: text('data')}),
  readsParametersOnce: true,
  issues: (node) => missing(node, 'fileSelector'),
  async run(context) {
    const {items, parameters, host} = context
    const {fileSelector, dataPropertyName} = parameters.forItem(0)
    const pairedItem = items.map((_, item) => ({item}))
    const files = await reading(context, 0, fileSelector, async () => {
      const found: BinaryData[] = []
      for (const path of await findFiles(fileSelector, host)) found.push(await readFromDisk(path, host))
      return found
    })
    return {outputs: [files.map((file) => ({json: {}, binary: {[dataPropertyName]: file}, pairedItem}))]}
  },
})
