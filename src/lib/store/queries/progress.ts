import type {Pause, Wake} from '../../engine/host.js'
import {type Claim, type Queued, type Relation, STATUS} from '../execution-row.js'
import {fileIdsIn} from '../file-ids.js'
import type {Save} from '../run-codec.js'
import {change, type Query, row} from '../sql.js'
import {wakeIfChildrenEnded} from './children.js'
import {saveCustomData} from './custom-data.js'
import {type EffectChanges, saveEffects} from './effects.js'
import {noteUses} from './files.js'
import {mergeStaticData, replaceStaticData, type StaticChange} from './static-data.js'

/** What is committed with a save of the run object, whether the execution goes on, pauses or ends. */
export interface SideChanges {
  readonly staticData?: StaticChange
  readonly effects?: EffectChanges
}

export function* saveSideChanges(id: string, {staticData, effects}: SideChanges): Query<void> {
  if (staticData) yield* mergeStaticData(staticData)
  if (effects) yield* saveEffects(id, effects)
}

/**
 * Saves progress, and says whether the claim still holds. An execution that somebody else has stopped still gets the
 * node runs that its owner had not saved. `sleepsTill` marks a Wait that sleeps in place.
 */
export function* checkpoint(
  {id, epoch}: Claim,
  save: Save,
  sideChanges: SideChanges = {},
  sleepsTill?: number,
): Query<boolean> {
  const sql = `UPDATE baton_execution SET state = ?, segments = ?, wait_till = ?, wake = NULL
    WHERE id = ? AND ${STATUS} = ? AND epoch = ?`
  const isHeld = (yield* change(sql, save.state, save.segments, sleepsTill ?? null, id, 'running', epoch)) > 0
  if (!isHeld && !(yield* change(sql, save.state, save.segments, null, id, 'canceled', epoch))) return false
  yield* saveRest(id, save)
  yield* saveSideChanges(id, sideChanges)
  return isHeld
}

/**
 * Commits a node's change to static data together with its result, as the wake from which the saved run would go on.
 * After a `conflict` with another's change, only the progress before the node is saved.
 */
export function committingNode(
  claim: Claim,
  save: Save,
  {staticData, effects}: SideChanges & {readonly staticData: StaticChange},
  result: Wake,
): () => Query<boolean | 'conflict'> {
  const wake = JSON.stringify(result)
  let isRepeat = false
  return function* () {
    // The repeat of a commit that nobody heard of would conflict with its own change.
    const sql = `SELECT 1 FROM baton_execution WHERE id = ? AND ${STATUS} = 'running' AND epoch = ? AND wake = ? AND state = ?`
    if (isRepeat && (yield* row(sql, claim.id, claim.epoch, wake, save.state))) return true
    isRepeat = true
    if (!(yield* checkpoint(claim, save, {effects}))) return false
    if (!(yield* replaceStaticData(staticData))) return 'conflict'
    yield* change('UPDATE baton_execution SET wake = ? WHERE id = ?', wake, claim.id)
    yield* noteUses(claim.id, fileIdsIn(wake))
    return true
  }
}

export interface Pausing extends Claim, SideChanges {
  readonly pause: Pause
  readonly at: number
  readonly spentMs: number
  /** The parent that awaits it from a row, and may have kept its caller when this one was lost in a short Wait. */
  readonly recoveredParent?: string
  readonly save: Save
}

/** Makes a running row `waiting`. If it waits for children that have all ended meanwhile, it is woken again at once. */
export function* pause(pausing: Pausing): Query<{woken?: Queued} | undefined> {
  const {id, epoch, pause, save} = pausing
  const isHeld = yield* change(
    `UPDATE baton_execution SET status = 'waiting', owner = NULL, caller = NULL, wake = NULL, wait_for = ?, wait_till = ?,
       has_paused_for_call = coalesce(?, has_paused_for_call), stopped_at = ?, spent_ms = ?,
       state = ?, segments = ?
     WHERE id = ? AND ${STATUS} = 'running' AND epoch = ?`,
    pause.for,
    pause.till ?? null,
    pause.for === 'call' ? 1 : null,
    pausing.at,
    pausing.spentMs,
    save.state,
    save.segments,
    id,
    epoch,
  )
  if (!isHeld) return undefined
  yield* saveRest(id, save)
  yield* saveSideChanges(id, pausing)
  if (pausing.recoveredParent) yield* releaseCallers(pausing.recoveredParent)
  return {woken: pause.for === 'children' ? yield* wakeIfChildrenEnded(id) : undefined}
}

/** What a save holds besides the state in the row. */
export function* saveRest(id: string, {segment, segments, fileIds, customData}: Save): Query<void> {
  if (segment) {
    const sql = 'INSERT INTO baton_segment (execution_id, position, runs) VALUES (?, ?, ?) ON CONFLICT DO NOTHING'
    yield* change(sql, id, segments, segment)
  }
  yield* noteUses(id, fileIds)
  if (customData) yield* saveCustomData(id, customData)
}

/** No caller is held through a long wait. The process that holds it sees that its row has let go, and answers it. */
function* releaseCallers(id: string): Query<void> {
  const ancestor = yield* row<{parentId: string | null; relation: Relation | null}>(
    `UPDATE baton_execution SET caller = NULL WHERE id = ? AND ${STATUS} = 'waiting'
     RETURNING CAST(parent_id AS TEXT) AS "parentId", relation`,
    id,
  )
  if (ancestor?.parentId && ancestor.relation === 'awaited') yield* releaseCallers(ancestor.parentId)
}
