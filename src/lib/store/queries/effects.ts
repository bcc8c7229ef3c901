import {IS_LIVE} from '../execution-row.js'
import {fileIdsIn} from '../file-ids.js'
import {change, type Query, rows} from '../sql.js'
import {noteUses} from './files.js'

// An effect has a row from its start until its node's run is saved. One with no result is in doubt.

/** A `child` is an awaited sub-workflow, whose own row shows that it has begun, so it gets one here only by ending. */
export type EffectKind = 'repeatable' | 'unrepeatable' | 'child'

export interface EffectRow {
  readonly place: string
  readonly kind: EffectKind
  readonly label: string | null
  /** As JSON, which is sealed unless it is a child's. */
  readonly result: string | null
}

export interface NotedEffect extends EffectRow {
  /** The files that its result names. */
  readonly fileIds: readonly string[]
}

/** What has happened to an execution's effects since its last save. */
export interface EffectChanges {
  /** The node runs whose effects are no longer needed. They go before the others are written. */
  readonly dropped: readonly string[]
  readonly noted: readonly NotedEffect[]
}

const UPSERT = `ON CONFLICT (execution_id, place)
  DO UPDATE SET kind = excluded.kind, label = excluded.label, result = excluded.result`

export function* saveEffects(id: string, {dropped, noted}: EffectChanges): Query<void> {
  for (const nodeRun of dropped) {
    const sql = 'DELETE FROM baton_effect WHERE execution_id = ? AND substr(place, 1, length(?)) = ?'
    yield* change(sql, id, nodeRun, nodeRun)
  }
  for (const {place, kind, label, result, fileIds} of noted) {
    const sql = `INSERT INTO baton_effect (execution_id, place, kind, label, result) VALUES (?, ?, ?, ?, ?) ${UPSERT}`
    yield* change(sql, id, place, kind, label, result)
    yield* noteUses(id, fileIds)
  }
}

/** Keeps a child's result for a parent that has not ended. `result` is the JSON of a `ChildResult`. */
export function* saveChildResult(parentId: string, place: string, result: string): Query<void> {
  const sql = `INSERT INTO baton_effect (execution_id, place, kind, result)
    SELECT id, ?, 'child', ? FROM baton_execution WHERE id = ? AND ${IS_LIVE} ${UPSERT}`
  if (yield* change(sql, place, result, parentId)) yield* noteUses(parentId, fileIdsIn(result))
}

export function effectsOf(id: string): Query<EffectRow[]> {
  return rows('SELECT place, kind, label, result FROM baton_effect WHERE execution_id = ?', id)
}
