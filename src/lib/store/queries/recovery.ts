import type {Wake} from '../../engine/host.js'
import {isFinal, NOT_SUCCESS, QUEUED_COLUMNS, type Queued, STATUS} from '../execution-row.js'
import {change, type Query, row, rows} from '../sql.js'
import {type CallInDoubt, callsInDoubt, noteUnfinishedChild, unfinishedChildren} from './effects.js'
import type {RunningRow} from './owners.js'

/** A lost row, and then the ancestors that were awaiting it in the same process. */
export type Chain = readonly [LostRow, ...LostRow[]]

export interface LostRow extends RunningRow {
  /** Whether whoever waits for its answer is to go on waiting. */
  readonly keepsCaller: boolean
}

/** A loss that an execution has gone on from. */
export interface Loss {
  readonly at: number
  readonly cause: string
  /** What it may therefore have done twice. */
  readonly inDoubt: readonly CallInDoubt[]
}

const LEAVE_TO_WAIT = `UPDATE baton_execution SET status = 'waiting', owner = NULL, caller = ?, wait_for = ?, stopped_at = ?
  WHERE id = ? AND ${STATUS} = 'running' AND epoch = ?`

const callerOf = ({keepsCaller, caller}: LostRow): string | null => (keepsCaller ? caller : null)

/**
 * Makes a row that sleeps in a Wait `waiting` as of its last checkpoint, with the ancestors that await it. If its owner
 * has woken and saved since the row was read, an outside call may be under way, and nothing changes. Says whether it did.
 */
export function* takeOverSleepers([sleeper, ...ancestors]: Chain, at: number): Query<boolean> {
  const {id, epoch, waitTill} = sleeper
  const sql = `${LEAVE_TO_WAIT} AND wait_till = ?`
  if (!(yield* change(sql, callerOf(sleeper), 'time', at, id, epoch, waitTill))) return false
  for (const each of ancestors) yield* change(LEAVE_TO_WAIT, callerOf(each), 'children', at, each.id, each.epoch)
  return true
}

export type Recovered = {readonly queued: Queued} | {readonly unrepeatable: CallInDoubt}

/**
 * Makes the chain's rows `new` again, and gives the last, whose run leads to the others. It changes nothing if a row under `safe` has an
 * unrepeatable call in doubt, and gives nothing if a row has moved on. The rows are locked first, so an owner that is
 * only frozen can begin no call between the check and the change.
 */
export function* recover(chain: Chain, cause: string, at: number): Query<Recovered | undefined> {
  const doubts: CallInDoubt[][] = []
  for (const {id, epoch, recovery} of chain) {
    const sql = `SELECT 1 FROM baton_execution WHERE id = ? AND ${STATUS} = 'running' AND epoch = ? FOR UPDATE`
    if (!(yield* row(sql, id, epoch))) return undefined
    const inDoubt = yield* callsInDoubt(id)
    const unrepeatable = recovery === 'safe' && inDoubt.find(({kind}) => kind === 'unrepeatable')
    if (unrepeatable) return {unrepeatable}
    doubts.push(inDoubt)
  }
  let queued: Queued | undefined
  for (const [index, lost] of chain.entries()) {
    yield* noteLoss(lost.id, lost.losses + 1, {at, cause, inDoubt: doubts[index] ?? []})
    // Its node runs again, and must find the children that it has started.
    for (const child of yield* unfinishedChildren(lost.id)) {
      if (!isFinal(child.status)) yield* noteUnfinishedChild(lost.id, child)
    }
    queued = yield* queueAgain(lost)
  }
  return queued && {queued}
}

/** It keeps its place under its policy's limits. A wake that no save has taken in yet still applies. */
function queueAgain(lost: LostRow): Query<Queued | undefined> {
  return row<Queued>(
    `UPDATE baton_execution SET status = 'new', owner = NULL, epoch = epoch + 1, wait_till = NULL, is_released = 1,
       caller = ?, wake = coalesce(wake, ?)
     WHERE id = ? RETURNING ${QUEUED_COLUMNS}`,
    callerOf(lost),
    JSON.stringify({kind: 'runAgain'} satisfies Wake),
    lost.id,
  )
}

/** The calls that were in doubt are made again, and are then in doubt only if they begin again. */
function* noteLoss(id: string, number: number, {at, cause, inDoubt}: Loss): Query<void> {
  const sql = 'INSERT INTO baton_loss (execution_id, number, at, cause, in_doubt) VALUES (?, ?, ?, ?, ?)'
  yield* change(sql, id, number, at, cause, JSON.stringify(inDoubt))
  yield* change('UPDATE baton_execution SET losses = ? WHERE id = ?', number, id)
  yield* change('DELETE FROM baton_effect WHERE execution_id = ? AND result IS NULL', id)
}

/** Oldest first. */
export function* lossesOf(id: string): Query<Loss[]> {
  const sql = 'SELECT at, cause, in_doubt AS "inDoubt" FROM baton_loss WHERE execution_id = ? ORDER BY number'
  const stored = yield* rows<{at: number; cause: string; inDoubt: string}>(sql, id)
  return stored.map((loss) => ({...loss, inDoubt: JSON.parse(loss.inDoubt)}))
}

/** For a database that has gone back in time: what was running then has since made calls that it does not show. */
export function forbidRecovery(): Query<number> {
  return change(`UPDATE baton_execution SET recovery = NULL WHERE status = 'running' AND ${NOT_SUCCESS}`)
}
