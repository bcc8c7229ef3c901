import {type EveryField, isJsonObject, type JsonObject} from '../support/json.js'
import type {Item, NodeRun, PairedItem, RunData, Source} from '../workflow/items.js'

/**
 * Most items are plain: they have data, perhaps files, and one origin in the node's first input.
 *
 * - A number: the plain item that passes on the input item of that index unchanged.
 * - An object: the data of a plain item without files, made from the input item in the same place.
 * - A pair: the same, made from the input item of that index.
 * - A list of one: any other item, as it is.
 */
type PackedItem = number | JsonObject | [json: JsonObject, origin: number] | [item: Item]
type PackedSource = [node: string, output: number, run: number]

/** A node run as it is stored. One that simply succeeded spells out no field names and repeats no item of its input. */
export type PackedRun =
  | [node: string, run: NodeRun]
  | [
      node: string,
      startTime: number,
      executionTime: number,
      executionIndex: number,
      source: (PackedSource | null)[],
      outputs: (PackedItem[] | null)[],
      metadata?: NodeRun['metadata'],
    ]

/** `input` is what `inputOf` will give on unpacking, or else empty. */
export function packRun(node: string, run: NodeRun, input: readonly Item[]): PackedRun {
  const {startTime, executionTime, executionIndex, source, data, metadata} = run
  if (run.executionStatus !== 'success' || !data?.main || Object.keys(data).length > 1) return [node, run]
  const sources = source.map((each) => each && packSource(each))
  const outputs = data.main.map((items) => items?.map((item, place) => packItem(item, place, input)) ?? null)
  return metadata
    ? [node, startTime, executionTime, executionIndex, sources, outputs, metadata]
    : [node, startTime, executionTime, executionIndex, sources, outputs]
}

/** `runData` must hold the runs that came before it. */
export function unpackRun(packed: PackedRun, runData: RunData): NodeRun {
  if (packed.length === 2) return packed[1]
  const [, startTime, executionTime, executionIndex, sources, outputs, metadata] = packed
  const source = sources.map((each) => each && unpackSource(each))
  const input = inputOf({source, executionIndex}, runData)
  const main = outputs.map((items) => items?.map((item, place) => unpackItem(item, place, input)) ?? null)
  return {
    startTime,
    executionTime,
    executionIndex,
    executionStatus: 'success',
    source,
    data: {main},
    inputOverride: undefined,
    error: undefined,
    metadata,
  } satisfies EveryField<NodeRun>
}

/** The items that reached a run's first input. */
export function inputOf(
  {source: [source], executionIndex}: Pick<NodeRun, 'source' | 'executionIndex'>,
  runData: RunData,
): readonly Item[] {
  const earlier = source && runData[source.previousNode]?.[source.previousNodeRun ?? 0]
  if (!earlier || earlier.executionIndex >= executionIndex) return []
  return earlier.data?.main?.[source.previousNodeOutput ?? 0] ?? []
}

function packSource({previousNode, previousNodeOutput = 0, previousNodeRun = 0}: Source): PackedSource {
  return [previousNode, previousNodeOutput, previousNodeRun]
}

function unpackSource([previousNode, previousNodeOutput, previousNodeRun]: PackedSource): Source {
  return {previousNode, previousNodeOutput, previousNodeRun}
}

function packItem(item: Item, place: number, input: readonly Item[]): PackedItem {
  const origin = originIfPlain(item)
  if (origin === undefined) return [item]
  const {json, binary} = item
  if (!isJsonObject(json)) return [item]
  // The same object means the same content, except that secrets are masked in place in an item that reports an error.
  if (input[origin]?.json === json && input[origin].binary === binary && !json.error) return origin
  if (binary !== undefined) return [item]
  return origin === place ? json : [json, origin]
}

function unpackItem(packed: PackedItem, place: number, input: readonly Item[]): Item {
  if (typeof packed === 'number') {
    const {json, binary} = input[packed] as Item
    return binary === undefined ? {json, pairedItem: {item: packed}} : {json, binary, pairedItem: {item: packed}}
  }
  if (!Array.isArray(packed)) return {json: packed, pairedItem: {item: place}}
  return packed.length === 1 ? packed[0] : {json: packed[0], pairedItem: {item: packed[1]}}
}

/** Code and hosted nodes can put anything into an item, so what is unforeseen makes it not plain. */
function originIfPlain(item: Item): number | undefined {
  const pairing = item.pairedItem as PairedItem | undefined
  if (!Number.isInteger(pairing?.item)) return undefined
  for (const key in item) if (key !== 'json' && key !== 'pairedItem' && key !== 'binary') return undefined
  for (const key in pairing) if (key !== 'item') return undefined
  return pairing?.item
}
