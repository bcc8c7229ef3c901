import type {Json, JsonObject} from '../../../support/json.js'
import {flatten} from '../../shared/flatten.js'

/** Rows of plain values. A cell is undefined where its item lacks the field. */
export type Grid = (Json | undefined)[][]

/** A row for each item, and a column for each nested value that any of them has. */
export function gridOf(items: readonly JsonObject[], hasHeader: boolean): Grid {
  const rows = items.map(flatten)
  const names = new Set<string>()
  for (const row of rows) for (const name of row.keys()) names.add(name)
  const header = [...names]
  const body = rows.map((row) => header.map((name) => row.get(name)))
  return hasHeader ? [header, ...body] : body
}
