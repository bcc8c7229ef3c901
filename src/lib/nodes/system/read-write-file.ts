import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {ExecutionHost} from '../../engine/host.js'
import type {Item} from '../../workflow/items.js'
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
    const {host, node} = context
    const output = await mapItemsAsync(context, async (item, index) => {
      const given = context.parameters.forItem(index)
      if (given.operation === 'write') return write(item, given, host)
      const found = await read(given, host)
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

async function write(item: Item, given: z.output<typeof writing>, host: ExecutionHost): Promise<Item> {
  const {fileName, dataPropertyName, options} = given
  await writeToDisk(fileName, fileOf(item, dataPropertyName, 'dataPropertyName'), options.append, host)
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
      await mapItemsAsync(context, (item, index) => write(item, context.parameters.forItem(index), context.host)),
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
      return {...item, binary: {...item.binary, [dataPropertyName]: await readFromDisk(filePath, context.host)}}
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
  async run({items, parameters, host}) {
    const {fileSelector, dataPropertyName} = parameters.forItem(0)
    const pairedItem = items.map((_, item) => ({item}))
    const output: Item[] = []
    for (const path of await findFiles(fileSelector, host)) {
      output.push({json: {}, binary: {[dataPropertyName]: await readFromDisk(path, host)}, pairedItem})
    }
    return {outputs: [output]}
  },
})
