import type {JsonObject} from '../../support/json.js'
import type {RunData} from '../../workflow/items.js'

/**
 * Makes the recorded output of earlier nodes show changed data, where n8n changes its input in place and `$('Node')`
 * sees that. Items can be shared with other executions, so they are replaced and never changed.
 */
export function reviseEarlierOutput(runData: RunData, revisions: ReadonlyMap<JsonObject, JsonObject>): void {
  if (revisions.size === 0) return
  for (const run of Object.values(runData).flat()) {
    const outputs = run.data?.main
    if (!outputs?.some((items) => items?.some(({json}) => revisions.has(json)))) continue
    const main = outputs.map((items) => items?.map((item) => ({...item, json: revisions.get(item.json) ?? item.json})))
    run.data = {...run.data, main: main.map((items) => items ?? null)}
  }
}
