import {nodeRunOf} from '../../engine/effects.js'
import type {ChildResult} from '../../engine/host.js'
import {IS_LIVE, type Origin, STATUS, type Status} from '../execution-row.js'
import {fileIdsIn} from '../file-ids.js'
import {change, parseOrUndefined, type Query, row, rows} from '../sql.js'
import {noteUses} from './files.js'

// An effect has a row from its start until its node's run is saved. One with no result is in doubt.

/**
 * A `child` is an awaited sub-workflow, whose own row shows that it has begun, so it gets one here only by ending. An
 * `unfinished-child` was left by a loss or an earlier attempt, and its result is the id of the execution to go on with.
 */
export type EffectKind = 'repeatable' | 'unrepeatable' | 'child' | 'unfinished-child'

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

/** The rule of `nodeRunOf`, for which the node run is given three times. Another node's name may begin with it. */
const IS_OF_NODE_RUN = `substr(place, 1, length(?)) = ? AND substr(place, length(?) + 1) NOT LIKE '%:%'`

/** Its status comes first, so that a query can tell a success without decoding the items. */
export function childResultText({status, ...rest}: ChildResult): string {
  return JSON.stringify({status, ...rest})
}

export function* saveEffects(id: string, {dropped, noted}: EffectChanges): Query<void> {
  for (const nodeRun of dropped) {
    yield* change(
      `DELETE FROM baton_effect WHERE execution_id = ? AND ${IS_OF_NODE_RUN}`,
      id,
      nodeRun,
      nodeRun,
      nodeRun,
    )
  }
  for (const {place, kind, label, result, fileIds} of noted) {
    const sql = `INSERT INTO baton_effect (execution_id, place, kind, label, result) VALUES (?, ?, ?, ?, ?) ${UPSERT}`
    yield* change(sql, id, place, kind, label, result)
    yield* noteUses(id, fileIds)
  }
}

/** Keeps a child's result for a parent that has not ended. `result` is from `childResultText`. */
export function* saveChildResult(parentId: string, place: string, result: string): Query<void> {
  const sql = `INSERT INTO baton_effect (execution_id, place, kind, result)
    SELECT id, ?, 'child', ? FROM baton_execution WHERE id = ? AND ${IS_LIVE} ${UPSERT}`
  if (yield* change(sql, place, result, parentId)) yield* noteUses(parentId, fileIdsIn(result))
}

export function effectsOf(id: string): Query<EffectRow[]> {
  return rows('SELECT place, kind, label, result FROM baton_effect WHERE execution_id = ?', id)
}

export type CallInDoubt = Pick<EffectRow, 'place' | 'kind' | 'label'>

export function callsInDoubt(id: string): Query<CallInDoubt[]> {
  return rows(
    'SELECT place, kind, label FROM baton_effect WHERE execution_id = ? AND result IS NULL ORDER BY place',
    id,
  )
}

export function* childResultAt(parentId: string, place: string): Query<ChildResult | undefined> {
  const sql = `SELECT result FROM baton_effect WHERE execution_id = ? AND place = ? AND kind = 'child'`
  return parseOrUndefined((yield* row<{result: string}>(sql, parentId, place))?.result)
}

/** What a new attempt takes over from the one before it. */
export interface Continuation {
  readonly firstAttempt: string
  readonly lastAttempt: string
  /** The node runs that were under way, and whose nodes have not been edited since. */
  readonly nodeRuns: readonly string[]
}

/** Gives a new attempt the finished effects of the last, and the children that it has to continue. */
export function* inheritEffects(id: string, {lastAttempt, nodeRuns}: Continuation): Query<void> {
  for (const nodeRun of nodeRuns) {
    yield* change(
      `INSERT INTO baton_effect (execution_id, place, kind, label, result)
       SELECT ?, place, kind, label, result FROM baton_effect
       WHERE execution_id = ? AND ${IS_OF_NODE_RUN} AND result IS NOT NULL
         AND (kind <> 'child' OR result LIKE '{"status":"success"%')`,
      id,
      lastAttempt,
      nodeRun,
      nodeRun,
      nodeRun,
    )
  }
  for (const child of yield* unfinishedChildren(lastAttempt)) {
    if (nodeRuns.includes(nodeRunOf(child.place))) yield* noteUnfinishedChild(id, child)
  }
  // Sealed results do not show which files they name.
  yield* change(
    `INSERT INTO baton_file_use (execution_id, file_id) SELECT ?, file_id FROM baton_file_use WHERE execution_id = ?
     ON CONFLICT DO NOTHING`,
    id,
    lastAttempt,
  )
}

interface Child {
  readonly id: string
  readonly status: Status
  readonly place: string
}

/** The awaited children that have not succeeded, oldest first. */
export function* unfinishedChildren(parentId: string): Query<Child[]> {
  const children = yield* rows<{id: string; status: Status; origin: string}>(
    `SELECT CAST(id AS TEXT) AS id, status, origin FROM baton_execution
     WHERE parent_id = ? AND relation = 'awaited' AND ${STATUS} <> 'success' ORDER BY baton_execution.id`,
    parentId,
  )
  return children.map(({id, status, origin}) => ({id, status, place: parseOrUndefined<Origin>(origin)?.childKey ?? ''}))
}

/** Unless a child has saved its result at that place. */
export function noteUnfinishedChild(parentId: string, {id, place}: Child): Query<number> {
  const sql = `INSERT INTO baton_effect (execution_id, place, kind, result) VALUES (?, ?, 'unfinished-child', ?)
    ${UPSERT} WHERE baton_effect.kind <> 'child'`
  return change(sql, parentId, place, id)
}
