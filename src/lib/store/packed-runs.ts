import {type EveryField, isJsonObject, type JsonObject} from '../support/json.js'
import type {Item, NodeRun, PairedItem, RunData, Source} from '../workflow/items.js'
import {mayRepeat, type Repeat, reportsError, restoreRepeats, withoutRepeats} from './repeats.js'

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

type SpelledOutRun = [node: string, run: NodeRun, repeats?: Repeat[]]
type SimpleRun = [
  node: string,
  startTime: number,
  executionTime: number,
  executionIndex: number,
  source: (PackedSource | null)[],
  outputs: (PackedItem[] | null)[],
]

/** A node run as it is stored. One that simply succeeded spells out no field names and repeats no item of its input. */
export type PackedRun = SpelledOutRun | [...SimpleRun, metadata?: NodeRun['metadata'] | null, repeats?: Repeat[]]

/** `input` is what `inputOf` will give on unpacking, or else empty. `before` is the last item of the node's earlier runs. */
export function packRun(node: string, run: NodeRun, input: readonly Item[], before: Item | undefined): PackedRun {
  const {startTime, executionTime, executionIndex, source, data, metadata} = run
  if (!data?.main) return [node, run]
  const isSimple = run.executionStatus === 'success' && Object.keys(data).length === 1
  const repeats: Repeat[] = []
  const strip = (item: Item, earlier: Item, output: number, place: number): Item =>
    withoutRepeats(item, earlier, (path) => repeats.push([output, place, ...path]))
  let previous = before
  let isPreviousOlder = true
  const outputs = data.main.map(
    (items, output) =>
      items?.map((item, place) => {
        const earlier = isPreviousOlder && (reportsError(item) || reportsError(previous)) ? undefined : previous
        const isReference = isSimple && isPassedOn(item, input)
        previous = item
        isPreviousOlder = isReference
        if (isReference) return (item.pairedItem as PairedItem).item
        const stripped = earlier && mayRepeat(item, earlier) ? strip(item, earlier, output, place) : item
        return isSimple ? packItem(stripped, place) : stripped
      }) ?? null,
  )
  if (!isSimple)
    return repeats.length ? [node, {...run, data: {...data, main: outputs as Item[][]}}, repeats] : [node, run]
  const sources = source.map((each) => each && packSource(each))
  const packed: SimpleRun = [node, startTime, executionTime, executionIndex, sources, outputs as PackedItem[][]]
  if (repeats.length) return [...packed, metadata ?? null, repeats]
  return metadata ? [...packed, metadata] : packed
}

/** `runData` must hold the runs that came before it. */
export function unpackRun(packed: PackedRun, runData: RunData, before: Item | undefined): NodeRun {
  if (isSpelledOut(packed)) {
    const [, run, repeats = []] = packed
    restoreRepeats(run.data?.main ?? [], repeats, before)
    return run
  }
  const [, startTime, executionTime, executionIndex, sources, outputs, metadata, repeats = []] = packed
  const source = sources.map((each) => each && unpackSource(each))
  const input = inputOf({source, executionIndex}, runData)
  const main = outputs.map((items) => items?.map((item, place) => unpackItem(item, place, input)) ?? null)
  restoreRepeats(main, repeats, before)
  return {
    startTime,
    executionTime,
    executionIndex,
    executionStatus: 'success',
    source,
    data: {main},
    inputOverride: undefined,
    error: undefined,
    metadata: metadata ?? undefined,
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

function isSpelledOut(packed: PackedRun): packed is SpelledOutRun {
  return typeof packed[1] === 'object'
}

/** The same object means the same content, except that secrets are masked in place in an item that reports an error. */
function isPassedOn(item: Item, input: readonly Item[]): boolean {
  const {json, binary} = item
  const origin = input[(item.pairedItem as PairedItem | undefined)?.item ?? -1]
  if (!origin || origin.json !== json || origin.binary !== binary) return false
  return isJsonObject(json) && !json.error && originIfPlain(item) !== undefined
}

function packItem(item: Item, place: number): PackedItem {
  const origin = originIfPlain(item)
  const {json, binary} = item
  if (origin === undefined || !isJsonObject(json) || binary !== undefined) return [item]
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
