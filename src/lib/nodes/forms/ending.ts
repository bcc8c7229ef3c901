import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext} from '../../engine/node-type.js'
import type {JsonObject} from '../../support/json.js'
import type {Graph} from '../../workflow/graph.js'
import type {BinaryData} from '../../workflow/items.js'
import {names, text} from '../shared/parameters.js'
import type {Read} from './defined-fields.js'
import {webAddress} from './form.js'

/** How a form ends, with its expressions evaluated. */
export type Ending =
  | {kind: 'message'; title: string; message: string; css: string; files: BinaryData[]}
  | {kind: 'redirect'; url: string; css: string}
  | {kind: 'markup'; source: string}

const choice = z.object({respondWith: z.enum(['text', 'redirect', 'showText', 'returnBinary']).default('text')})
const style = z.object({options: z.object({customCss: text()}).prefault({})})
const wording = z.object({completionTitle: text(), completionMessage: text()})
const redirect = z.object({redirectUrl: text()})
const markup = z.object({responseText: text()})
const download = z.object({inputDataFieldName: names().default(['data'])})

export function endingOf(read: Read, context: NodeContext<unknown>, graph: Graph): Ending & JsonObject {
  const {respondWith} = read(choice)
  if (respondWith === 'showText') return {kind: 'markup', source: read(markup).responseText}
  const css = read(style).options.customCss
  if (respondWith === 'redirect') return {kind: 'redirect', url: destination(read(redirect).redirectUrl.trim()), css}
  const {completionTitle: title, completionMessage: message} = read(wording)
  const fields = respondWith === 'returnBinary' ? read(download).inputDataFieldName : []
  const files = fields.map((field) => ({...fileNamed(field, context, graph)}))
  // As in n8n, a line break may be spelt out.
  return {kind: 'message', title, message: message.replaceAll('\\n', '\n'), css, files}
}

function destination(given: string): string {
  const url = webAddress(given)
  // Another scheme would pass for a host or a user once `https://` stands before it.
  const hasOtherScheme = url !== given && /^[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))/i.test(given)
  if (!hasOtherScheme && URL.canParse(url)) return url
  throw new NodeOperationError(`"${given}" is not a web address`, {parameter: 'redirectUrl'})
}

/** From the node's input, or else from the latest node before it that had such a file. */
function fileNamed(field: string, {node, items, scope}: NodeContext<unknown>, graph: Graph): BinaryData {
  const earlier = [...graph.ancestorsOf(node.name)]
    .flatMap((name) => scope.runData[name] ?? [])
    .sort((a, b) => b.executionIndex - a.executionIndex)
    .flatMap(({data}) => data?.main ?? [])
  for (const output of [items, ...earlier]) {
    const file = output?.find(({binary}) => binary && Object.hasOwn(binary, field))?.binary?.[field]
    if (file) return file
  }
  throw new NodeOperationError(`No node before this one has a file in the field "${field}"`, {
    parameter: 'inputDataFieldName',
  })
}
