import type {JsonObject} from '../support/json.js'
import type {NodeRun, PairedItem, RunData} from '../workflow/items.js'
import {itemsAt} from './lineage.js'

/**
 * Where n8n changes a node's input in place, `$('Node')` sees that in earlier output. A run that names an output in
 * `revisedInputAt` has the same effect here, both when it is recorded and when it is read back from storage. Items can
 * be shared with other executions, so they are replaced and never changed.
 */
export function reviseEarlierOutput(runData: RunData, {source, data, metadata}: NodeRun): void {
  if (metadata?.revisedInputAt === undefined) return
  const revisions = new Map<JsonObject | undefined, JsonObject>()
  for (const {json, pairedItem} of data?.main?.[metadata.revisedInputAt] ?? []) {
    const {item, input = 0} = pairedItem as PairedItem
    revisions.set(itemsAt(runData, source[input])[item]?.json, json)
  }
  for (const run of Object.values(runData).flat()) {
    const outputs = run.data?.main
    if (!outputs?.some((items) => items?.some(({json}) => revisions.has(json)))) continue
    const main = outputs.map((items) => items?.map((item) => ({...item, json: revisions.get(item.json) ?? item.json})))
    run.data = {...run.data, main: main.map((items) => items ?? null)}
  }
}
