import type {Json, JsonObject} from '../../support/json.js'

/** Every plain value in an item, under a dotted name such as `lines.0.sku`. Empty lists and objects leave nothing. */
export function flatten(json: JsonObject): Map<string, Json | undefined> {
  const leaves = new Map<string, Json | undefined>()
  const visit = (container: JsonObject | Json[], prefix: string): void => {
    for (const [key, value] of Object.entries(container)) {
      if (typeof value === 'object' && value !== null) visit(value, `${prefix}${key}.`)
      else leaves.set(prefix + key, value)
    }
  }
  visit(json, '')
  return leaves
}
