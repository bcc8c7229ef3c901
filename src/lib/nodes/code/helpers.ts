import {NodeOperationError} from '../../engine/errors.js'
import type {Effect} from '../../engine/host.js'
import {requestEffect} from '../../outbound/effect.js'
import {packBytes, unpackBytes} from '../../sandbox/bytes.js'
import type {Json} from '../../support/json.js'
import type {BinaryData} from '../../workflow/items.js'
import type {CodeContext} from './context.js'

/** Its arguments come from workflow code and may be anything. Buffers pass in both directions, at any depth. */
type Helper = (context: CodeContext, ...args: never[]) => unknown

type BinaryFields = Record<string, BinaryData>

function binaryOf({items}: CodeContext, itemIndex: number, property: string | BinaryData): BinaryData {
  if (typeof property === 'object') return property
  const {binary = {}} = items[itemIndex] ?? {}
  if (!Object.hasOwn(binary, property)) {
    throw new NodeOperationError(`The item has no binary field '${property}' [item ${itemIndex}]`)
  }
  return binary[property] as BinaryData
}

function bytes(content: unknown): Buffer {
  if (Buffer.isBuffer(content) || typeof content === 'string') return Buffer.from(content)
  throw new NodeOperationError('Binary data must be given as a Buffer')
}

async function replaceContent({host}: CodeContext, binary: BinaryData, content: unknown): Promise<BinaryData> {
  const {data, id, fileSize, bytes: size} = await host.files.write(bytes(content), binary)
  return {...binary, data, id, fileSize, bytes: size}
}

async function mapFields(
  fields: BinaryFields | null,
  map: (binary: BinaryData) => Promise<BinaryData>,
): Promise<unknown> {
  if (!fields) return undefined
  return Object.fromEntries(
    await Promise.all(Object.entries(fields).map(async ([name, one]) => [name, await map(one)])),
  )
}

const requesting =
  (translation: 'fromOptions' | 'fromLegacyOptions'): Helper =>
  ({host, effects}, first: unknown, second?: object) => {
    // Code may end without awaiting this call, so the effect begins before anything else is awaited.
    return effects.perform(0, effectOf(first, second), async () => {
      const [options, {sendCall}, {resultOf}] = await Promise.all([
        import('../../outbound/helper-options.js'),
        import('../../outbound/call.js'),
        import('../../outbound/helper-results.js'),
      ])
      const request = options[translation](first, second)
      try {
        return packBytes(await resultOf(await sendCall(request.call, host), request), Buffer)
      } catch (error) {
        const {transcriptOf, refusalIn} = await import('../../outbound/transcript.js')
        effects.noteFailedRequest(transcriptOf(request.call, refusalIn(error)))
        throw error
      }
    })
  }

/** The options are checked only later, so this reads them as loosely as they may be given. */
function effectOf(first: unknown, second: unknown): Effect {
  const options = typeof first === 'string' ? {uri: first, ...Object(second)} : Object(first)
  const address = [options.url, options.uri, options.baseURL].find((text) => URL.canParse(text))
  return requestEffect(`${options.method || 'GET'}`.toUpperCase(), address && new URL(address))
}

/**
 * What Code calls as `helpers.<name>(…)`. A new helper is a new entry here and nothing else; one that calls the outside
 * world must do so through `context.effects`.
 */
const HELPERS: Readonly<Record<string, Helper>> = {
  assertBinaryData: binaryOf,
  getBinaryDataBuffer: (context, itemIndex: number, property: string | BinaryData) =>
    context.host.files.read(binaryOf(context, itemIndex, property)),
  prepareBinaryData: ({host}, content: unknown, fileName?: string, mimeType?: string) =>
    host.files.write(bytes(content), {fileName: fileName ?? undefined, mimeType: mimeType ?? undefined}),
  setBinaryDataBuffer: replaceContent,
  binaryToString: (_context, content: unknown, encoding?: string) =>
    new TextDecoder(encoding ?? undefined).decode(bytes(content)),
  httpRequest: requesting('fromOptions'),
  request: requesting('fromLegacyOptions'),

  // Behind the Function nodes' `getBinaryDataAsync` and `setBinaryDataAsync`.
  readAllBinaryData: ({host}, fields: BinaryFields | null) =>
    mapFields(fields, async (one) => ({...one, id: undefined, data: (await host.files.read(one)).toString('base64')})),
  writeAllBinaryData: (context, fields: BinaryFields | null) =>
    mapFields(fields, (one) => replaceContent(context, one, Buffer.from(one.data, 'base64'))),
}

export async function callHelper(context: CodeContext, name: string, args: Json[]): Promise<Json | undefined> {
  const helper = Object.hasOwn(HELPERS, name) ? HELPERS[name] : undefined
  if (!helper) throw new NodeOperationError(`The function "helpers.${name}" is not supported in the Code Node`)
  return packBytes(await helper(context, ...(unpackBytes(args, Buffer) as never[])), Buffer) as Json | undefined
}
