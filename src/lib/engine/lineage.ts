import {copyFields} from '../support/json.js'
import type {Item, PairedItem, RunData, Source} from '../workflow/items.js'

type Inputs = readonly (readonly Item[] | null)[]

/** The items that a node run put out on one output. */
export function itemsAt(runData: RunData, source: Source | null | undefined): readonly Item[] {
  if (!source) return []
  const run = runData[source.previousNode]?.[source.previousNodeRun ?? 0]
  return run?.data?.main?.[source.previousNodeOutput ?? 0] ?? []
}

/** The item with another `pairedItem`. Its data is shared. */
export function repaired(item: Item, pairedItem: Item['pairedItem']): Item {
  return item.binary || item.error ? copyFields(item, {pairedItem}) : {json: item.json, pairedItem}
}

/** Makes each item point at its own place in an input. A list in which all do so already is not copied. */
export function pairWithSelf(items: readonly Item[], input: number): readonly Item[] {
  if (input > 0) return items.map((item, index) => repaired(item, {item: index, input}))
  if (items.every(pointsAt)) return items
  return items.map((item, index) => (pointsAt(item, index) ? item : repaired(item, {item: index})))
}

function pointsAt({pairedItem}: Item, index: number): boolean {
  const pairing = pairedItem as PairedItem | undefined
  return pairing?.item === index && !pairing.input && !pairing.sourceOverwrite
}

/** Pairs the items that a node left unpaired, where the counts leave little doubt. */
export function guessPairing(outputs: (readonly Item[])[], inputs: Inputs): (readonly Item[])[] {
  const given = inputs.length === 1 ? inputs[0]?.length : undefined
  if (!given || outputs.every((items) => items.every(isPaired))) return outputs
  const made = outputs.length === 1 ? outputs[0]?.length : undefined
  if (given !== 1 && made !== 1 && made !== given) return outputs
  return outputs.map((items) =>
    items.map((item, index) => (isPaired(item) ? item : repaired(item, {item: given === 1 ? 0 : index}))),
  )
}

function isPaired(item: Item): boolean {
  return item.pairedItem !== undefined
}

/** The lineage of an item that was made from all of a node's input. */
export function pairWithAll(inputs: Inputs): PairedItem[] {
  const pairings: PairedItem[] = []
  inputs.forEach((items, input) => {
    for (let item = 0; item < (items?.length ?? 0); item++) pairings.push(input > 0 ? {item, input} : {item})
  })
  return pairings
}
