import type {JsonObject} from '../../../src/lib/support/json.js'
import {execute, itemsOf, node, workflow} from '../../helpers/workflows.js'

export async function convert(parameters: JsonObject, ...rows: JsonObject[]) {
  const definition = workflow([node('Node', 'convertToFile@1.1', parameters)], ['Start > Node'])
  const {items, error} = await execute(definition, {items: itemsOf(...rows)})
  if (error) throw Object.assign(new Error(), error)
  const file = items('Node')[0]?.binary?.data
  return {...file, content: Buffer.from(file?.data ?? '', 'base64')}
}

export async function extract(
  operation: string,
  content: string | Uint8Array,
  options: JsonObject = {},
  version = 1.1,
) {
  const data = {data: Buffer.from(content).toString('base64'), mimeType: 'text/plain'}
  const definition = workflow([node('Node', `extractFromFile@${version}`, {operation, options})], ['Start > Node'])
  const {json, error} = await execute(definition, {items: [{json: {id: 1}, binary: {data}}]})
  if (error) throw Object.assign(new Error(), error)
  return json('Node')
}
