import {change, type Query, row, rows} from '../sql.js'
import {allCredentials, type CredentialRow} from './credentials.js'
import {allPolicies, type PolicyRow} from './policies.js'

/** All that processes keep in memory, as of one revision. */
export interface SharedState {
  readonly revision: number
  readonly isPaused: boolean
  readonly keyCheck: string | null
  readonly published: readonly {readonly workflowId: string; readonly versionId: string; readonly publishedAt: number}[]
  readonly policies: readonly PolicyRow[]
  readonly credentials: readonly CredentialRow[]
  readonly variables: readonly {readonly key: string; readonly value: string}[]
}

export function* revisionNumber(): Query<number> {
  return (yield* row<{revision: number}>('SELECT revision FROM baton_state'))?.revision ?? 0
}

/** The revision is read first, so a change that lands between the reads makes the result stale, never wrongly fresh. */
export function* loadState(): Query<SharedState> {
  const state = yield* row<{revision: number; paused: number; keyCheck: string | null}>(
    'SELECT revision, paused, key_check AS "keyCheck" FROM baton_state',
  )
  return {
    revision: state?.revision ?? 0,
    isPaused: state?.paused === 1,
    keyCheck: state?.keyCheck ?? null,
    published: yield* rows<SharedState['published'][number]>(
      `SELECT id AS "workflowId", active_version_id AS "versionId", published_at AS "publishedAt" FROM baton_workflow
       WHERE active_version_id IS NOT NULL`,
    ),
    policies: yield* allPolicies(),
    credentials: yield* allCredentials(),
    variables: yield* rows<SharedState['variables'][number]>('SELECT key, value FROM baton_variable ORDER BY key'),
  }
}

/** Also locks the row, which puts changes in single file. Says whether the revision was the one expected. */
export function* bumpRevision(expected?: number): Query<boolean> {
  const sql = 'UPDATE baton_state SET revision = revision + 1 WHERE revision = coalesce(?, revision)'
  return (yield* change(sql, expected ?? null)) > 0
}

export function setPaused(isPaused: boolean): Query<number> {
  return change('UPDATE baton_state SET paused = ?', Number(isPaused))
}

/** What tells the database's encryption key from any other. */
export function* keyCheck(): Query<string | undefined> {
  return (yield* row<{value: string | null}>('SELECT key_check AS value FROM baton_state'))?.value ?? undefined
}

export function* offerKeyCheck(value: string): Query<string> {
  yield* change('UPDATE baton_state SET key_check = ? WHERE key_check IS NULL', value)
  return (yield* keyCheck()) as string
}

/** Says whether the check was still the one expected. */
export function* replaceKeyCheck(expected: string, value: string): Query<boolean> {
  return (yield* change('UPDATE baton_state SET key_check = ? WHERE key_check = ?', value, expected)) > 0
}

/** Puts a change in single file with the others, though no process keeps what it changes in memory. */
export function* lockState(): Query<void> {
  yield* row('SELECT 1 FROM baton_state FOR UPDATE')
}
