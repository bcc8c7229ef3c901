import {change, type Query, row} from '../sql.js'

export interface SignInRow {
  readonly id: string
  readonly credentialId: string
  readonly redirectUrl: string
  /** PKCE's, if that is used. */
  readonly verifier: string | null
  readonly expiresAt: number
  readonly status: 'waiting' | 'exchanging' | 'connected' | 'failed'
  /** Why it failed, or what a connected one lacks. */
  readonly message: string | null
}

const SELECT = `SELECT id, credential_id AS "credentialId", redirect_url AS "redirectUrl", verifier,
  expires_at AS "expiresAt", status, message FROM baton_sign_in`

export function addSignIn(signIn: SignInRow, stateDigest: string): Query<number> {
  const {id, credentialId, redirectUrl, verifier, expiresAt, status} = signIn
  return change(
    `INSERT INTO baton_sign_in (id, state_digest, credential_id, redirect_url, verifier, expires_at, status)
     VALUES (?, ?, ?, ?, ?, ?, ?)`,
    id,
    stateDigest,
    credentialId,
    redirectUrl,
    verifier,
    expiresAt,
    status,
  )
}

export function findSignIn(id: string): Query<SignInRow | undefined> {
  return row(`${SELECT} WHERE id = ?`, id)
}

/** Of all who bring the same state in time, one gets the sign-in, and has `until` then to end it. */
export function* claimSignIn(stateDigest: string, now: number, until: number): Query<SignInRow | undefined> {
  const sql = `UPDATE baton_sign_in SET status = 'exchanging', expires_at = ?
               WHERE state_digest = ? AND status = 'waiting' AND expires_at > ?`
  if ((yield* change(sql, until, stateDigest, now)) === 0) return undefined
  return yield* row<SignInRow>(`${SELECT} WHERE state_digest = ?`, stateDigest)
}

export function endSignIn({id, status, message}: SignInRow): Query<number> {
  return change('UPDATE baton_sign_in SET status = ?, message = ?, verifier = NULL WHERE id = ?', status, message, id)
}

export function removeSignIns(expiredBefore: number): Query<number> {
  return change('DELETE FROM baton_sign_in WHERE expires_at < ?', expiredBefore)
}
