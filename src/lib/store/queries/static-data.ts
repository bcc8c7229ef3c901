import {isJsonObject, type Json, type JsonObject, setOwn} from '../../support/json.js'
import {change, type Query, row} from '../sql.js'

/** What one holder made of a workflow's static data. Both are JSON. */
export interface StaticChange {
  readonly workflowId: string
  readonly before: string
  readonly after: string
}

/** JSON, or nothing for a workflow that is gone. */
export function* loadStaticData(workflowId: string): Query<string | undefined> {
  const sql = `SELECT coalesce(static_data, '{}') AS json FROM baton_workflow WHERE id = ?`
  return (yield* row<{json: string}>(sql, workflowId))?.json
}

/** Makes the change only if nobody else has made one since `before`, and says whether that was so. */
export function* replaceStaticData({workflowId, before, after}: StaticChange): Query<boolean> {
  const sql = `UPDATE baton_workflow SET static_data = ? WHERE id = ? AND coalesce(static_data, '{}') = ?`
  if (yield* change(sql, after, workflowId, before)) return true
  return (yield* loadStaticData(workflowId)) === undefined
}

/** Makes the change key by key, beside whatever others have changed since `before`. */
export function* mergeStaticData(own: StaticChange): Query<void> {
  const {workflowId} = own
  // A lock would not do: queries that share this transaction can come between the read and the write.
  for (let attempt = own; !(yield* replaceStaticData(attempt)); ) {
    const stored = (yield* loadStaticData(workflowId)) ?? '{}'
    const merged = merge(JSON.parse(own.before), JSON.parse(own.after), JSON.parse(stored))
    attempt = {workflowId, before: stored, after: JSON.stringify(merged)}
  }
}

/** Repeats on `stored` what turned `before` into `after`. Objects are followed to any depth; a list is one value. */
function merge(before: JsonObject, after: JsonObject, stored: JsonObject): JsonObject {
  const at = (object: JsonObject, key: string): Json | undefined =>
    Object.hasOwn(object, key) ? object[key] : undefined
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const [old, mine, theirs] = [at(before, key), at(after, key), at(stored, key)]
    if (JSON.stringify(old) === JSON.stringify(mine)) continue
    const isNested = isJsonObject(mine) && isJsonObject(theirs)
    setOwn(stored, key, isNested ? merge(isJsonObject(old) ? old : {}, mine, theirs) : mine)
  }
  return stored
}
