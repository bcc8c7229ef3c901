import type {RecoveryMode} from '../../config/executions.js'
import type {Wake} from '../../engine/host.js'
import type {ExecutionMode} from '../../workflow/items.js'
import {
  type CallerAddress,
  type Claim,
  type Origin,
  type Owner,
  QUEUED_COLUMNS,
  type Queued,
  type Recoverable,
  type Relation,
  STATUS,
} from '../execution-row.js'
import {fileIdsIn} from '../file-ids.js'
import type {Save} from '../run-codec.js'
import {change, insert, parseOrUndefined, type Query, row, stringifyOrNull} from '../sql.js'
import {Tally} from '../tally.js'
import {saveCustomData} from './custom-data.js'
import {type Continuation, inheritEffects} from './effects.js'
import {segmentsOf} from './executions.js'
import {type FailureSummary, saveFailure} from './failures.js'
import {noteUses} from './files.js'
import {mergeStaticData, type StaticChange} from './static-data.js'
import {insertTally} from './tallies.js'

/** Lets something happen once. */
export interface AdmissionKey {
  readonly name: string
  /** A second name that is taken with the first, under which the same execution is found. */
  readonly alias?: string
  readonly expiresAt: number
}

export interface NewExecution {
  readonly workflowId: string
  readonly versionId: string
  readonly mode: ExecutionMode
  readonly priority: number
  readonly at: number
  readonly save: Save
  readonly origin?: Origin
  readonly caller?: CallerAddress
  readonly parent?: {readonly id: string; readonly relation: Relation}
  readonly wake?: Wake
  /** Given, the row starts out `running` under this owner. */
  readonly owner?: Owner
  /** Set on one that is recorded only to show why it could not start. */
  readonly hasFailed?: FailureSummary
  /** The revision by which it was routed. Under any other, it is not admitted. */
  readonly revision?: number
  readonly key?: AdmissionKey
  readonly recovery?: Recoverable
  /** Set on a new attempt at an earlier execution's work. */
  readonly continues?: Continuation
  /** What its trigger noted on finding its items. */
  readonly staticData?: StaticChange
}

export interface Admitted {
  readonly id: string
  /** Its key had been taken, and this is the execution that took it. */
  readonly isRepeat: boolean
}

export function queuedAs(executionId: string, {workflowId, mode, priority}: Omit<NewExecution, 'save'>): Queued {
  return {executionId, workflowId, mode, priority, epoch: 0, losses: 0, isReleased: 0}
}

/** Gives nothing, and stores nothing, if the execution's revision has passed. */
export function* admit(execution: NewExecution): Query<Admitted | undefined> {
  const {workflowId, key, save} = execution
  const earlier = key && (yield* findByKey(workflowId, key.name))
  if (earlier) return {id: earlier, isRepeat: true}
  const number = yield* insertRow(execution)
  if (number === undefined) return undefined
  const id = `${number}`
  if (key && !(yield* takeKey(workflowId, key, id))) {
    yield* change('DELETE FROM baton_execution WHERE id = ?', id)
    return {id: (yield* findByKey(workflowId, key.name)) as string, isRepeat: true}
  }
  if (save.fileIds.length) yield* noteUses(id, save.fileIds)
  if (save.customData) yield* saveCustomData(id, save.customData)
  if (execution.hasFailed) {
    const {at} = execution
    yield* saveFailure(id, execution.hasFailed)
    yield* insertTally(workflowId, at, new Tally().add({workflowId, status: 'error', at}))
  }
  if (execution.continues) yield* inheritEffects(id, execution.continues)
  if (execution.staticData) yield* mergeStaticData(execution.staticData)
  return {id, isRepeat: false}
}

/**
 * Admits an awaited child while its parent's claim holds, so that whoever ends the parent finds the child too. The write
 * may wait out an outage: a key would cost every call two more rows, so a repeat looks for the row of an unheard commit.
 */
export function admittingChild(child: NewExecution, parent: Claim): () => Query<Admitted | 'orphan' | undefined> {
  let isRepeat = false
  return function* () {
    const sql = `SELECT 1 FROM baton_execution WHERE id = ? AND ${STATUS} = 'running' AND epoch = ? FOR UPDATE`
    if (!(yield* row(sql, parent.id, parent.epoch))) return 'orphan'
    const earlier =
      isRepeat &&
      (yield* row<{id: string}>(
        'SELECT CAST(id AS TEXT) AS id FROM baton_execution WHERE parent_id = ? AND origin = ? AND created_at = ?',
        parent.id,
        stringifyOrNull(child.origin),
        child.at,
      ))
    isRepeat = true
    return earlier ? {id: earlier.id, isRepeat} : yield* admit(child)
  }
}

function insertRow(execution: NewExecution): Query<number | undefined> {
  const {owner, parent, at, hasFailed} = execution
  return insert(
    `INSERT INTO baton_execution (workflow_id, version_id, mode, status, epoch, owner, priority, created_at, started_at,
       stopped_at, parent_id, relation, holders, origin, caller, wake, state, recovery, first_attempt)
     SELECT ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?
     FROM baton_state WHERE revision = coalesce(?, revision)`,
    execution.workflowId,
    execution.versionId,
    execution.mode,
    hasFailed ? 'error' : owner ? 'running' : 'new',
    owner?.id ?? null,
    execution.priority,
    at,
    owner || hasFailed ? at : null,
    hasFailed ? at : null,
    parent?.id ?? null,
    parent?.relation ?? null,
    owner?.label ?? '',
    stringifyOrNull(execution.origin),
    stringifyOrNull(execution.caller),
    stringifyOrNull(execution.wake),
    execution.save.state,
    execution.recovery ?? null,
    execution.continues?.firstAttempt ?? null,
    execution.revision ?? null,
  )
}

export function* findByKey(workflowId: string, key: string): Query<string | undefined> {
  const sql = 'SELECT CAST(execution_id AS TEXT) AS id FROM baton_key WHERE workflow_id = ? AND key = ?'
  return (yield* row<{id: string}>(sql, workflowId, key))?.id
}

function* takeKey(workflowId: string, {name, alias, expiresAt}: AdmissionKey, executionId: string): Query<boolean> {
  const sql =
    'INSERT INTO baton_key (workflow_id, key, execution_id, expires_at) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING'
  const isTaken = (yield* change(sql, workflowId, name, executionId, expiresAt)) > 0
  if (isTaken && alias) yield* change(sql, workflowId, alias, executionId, expiresAt)
  return isTaken
}

export interface Claimed {
  readonly versionId: string
  readonly mode: ExecutionMode
  readonly spentMs: number
  readonly parent?: {readonly id: string; readonly relation: Relation}
  readonly origin?: Origin
  readonly caller?: CallerAddress
  readonly wake?: Wake
  readonly recovery?: Recoverable
  readonly firstAttempt?: string
  readonly state: string
  readonly segments: readonly string[]
}

type ClaimedRow = Pick<Claimed, 'versionId' | 'mode' | 'spentMs' | 'state'> &
  Record<'origin' | 'caller' | 'wake' | 'parentId' | 'firstAttempt', string | null> & {
    relation: Relation
    segments: number
    recovery: Recoverable | null
  }

/** The terms on which a process takes a row, by the revision that it has. */
export interface ClaimTerms {
  readonly revision: number
  /** Whether the workflow's policy has limits, so that the row must have been released. */
  readonly isLimited: boolean
  /** The policy's own, if it says. */
  readonly recovery?: RecoveryMode
  /** Otherwise the instance's, unless the row is an awaited child and has its parent's. */
  readonly usualRecovery: RecoveryMode
}

/**
 * Makes a `new` row of this epoch `running`, in the next epoch, and gives what is needed to run it. Gives `stale`, and
 * leaves the row alone, when the revision is not the claimer's.
 */
export function* claim(
  {executionId, epoch}: Pick<Queued, 'executionId' | 'epoch'>,
  owner: Owner,
  {revision, isLimited, recovery, usualRecovery}: ClaimTerms,
  at: number,
): Query<Claimed | 'stale' | undefined> {
  const claimed = yield* row<ClaimedRow>(
    `UPDATE baton_execution
     SET status = 'running', epoch = epoch + 1, owner = ?, started_at = coalesce(started_at, ?), holders = holders || ?,
       is_released = 0,
       recovery = nullif(coalesce(?, CASE relation WHEN 'awaited' THEN coalesce(recovery, 'off') ELSE ? END), 'off')
     WHERE id = ? AND ${STATUS} = 'new' AND epoch = ? AND is_released >= ? AND (SELECT revision FROM baton_state) = ?
     RETURNING version_id AS "versionId", mode, spent_ms AS "spentMs", CAST(parent_id AS TEXT) AS "parentId", relation,
       origin, caller, wake, state, segments, recovery, CAST(first_attempt AS TEXT) AS "firstAttempt"`,
    owner.id,
    at,
    owner.label,
    recovery ?? null,
    usualRecovery,
    executionId,
    epoch,
    Number(isLimited),
    revision,
  )
  if (!claimed) return (yield* row('SELECT 1 FROM baton_state WHERE revision = ?', revision)) ? undefined : 'stale'
  return {
    versionId: claimed.versionId,
    mode: claimed.mode,
    spentMs: claimed.spentMs,
    parent: claimed.parentId ? {id: claimed.parentId, relation: claimed.relation} : undefined,
    origin: parseOrUndefined(claimed.origin),
    caller: parseOrUndefined(claimed.caller),
    wake: parseOrUndefined(claimed.wake),
    recovery: claimed.recovery ?? undefined,
    firstAttempt: claimed.firstAttempt ?? undefined,
    state: claimed.state,
    segments: claimed.segments ? yield* segmentsOf(executionId, claimed.segments) : [],
  }
}

export interface WakeRequest {
  readonly id: string
  readonly epoch: number
  readonly wake: Wake
  readonly caller?: CallerAddress
  readonly origin?: Origin
  /** Taken if this attempt gets the row. */
  readonly key?: AdmissionKey & {readonly scope: string}
}

/** Makes a `waiting` row of this epoch `new`. Of any number of attempts, one gets the row. */
export function* wake({id, epoch, wake, caller, origin, key}: WakeRequest): Query<Queued | undefined> {
  const payload = JSON.stringify(wake)
  const woken = yield* row<Queued>(
    `UPDATE baton_execution SET status = 'new', epoch = epoch + 1, wait_for = NULL, wait_till = NULL, stopped_at = NULL,
       wake = ?, caller = coalesce(?, caller), origin = coalesce(?, origin)
     WHERE id = ? AND ${STATUS} = 'waiting' AND epoch = ? RETURNING ${QUEUED_COLUMNS}`,
    payload,
    stringifyOrNull(caller),
    stringifyOrNull(origin),
    id,
    epoch,
  )
  if (woken) yield* noteUses(id, fileIdsIn(payload))
  if (woken && key) yield* takeKey(key.scope, key, id)
  return woken
}

/** Moves a row that never started to a new epoch, so that a job which was lost with it no longer counts. */
export function reissue(id: string, epoch: number, status: 'new' | 'running'): Query<Queued | undefined> {
  return row<Queued>(
    `UPDATE baton_execution SET status = 'new', owner = NULL, epoch = epoch + 1
     WHERE id = ? AND ${STATUS} = ? AND epoch = ? RETURNING ${QUEUED_COLUMNS}`,
    id,
    status,
    epoch,
  )
}
