import {isDeepStrictEqual} from 'node:util'
import type {Packages} from '../../nodes/packages.js'
import type {Database} from '../../store/database.js'
import {
  type CredentialRow,
  importedTokens,
  noteImportedTokens,
  saveCredential,
} from '../../store/queries/credentials.js'
import type {Query} from '../../store/sql.js'
import type {Clock} from '../../support/clock.js'
import {digestOf} from '../../support/digest.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import type {Deployment} from '../workflows/deployment.js'
import {isSameClient, type StoredCredentials} from './stored-credentials.js'

export interface ArrivingCredential {
  readonly id: string
  readonly name: string
  readonly type: string
  readonly fields: JsonObject
  /** When it was last changed where it was exported, if its file says. */
  readonly changedAt?: number
}

interface Stored {
  readonly row: CredentialRow
  readonly fields: JsonObject
  /** The digests of the tokens that earlier imports brought. */
  readonly imported: readonly string[]
}

export interface CredentialParts {
  readonly database: Database
  readonly deployment: Deployment
  readonly stored: StoredCredentials
  readonly packages: Packages
  readonly clock: Clock
}

/**
 * Stores all the credentials, or none. A refresh token may work only once, so unless `replaceTokens` says otherwise,
 * OAuth tokens never give way to older ones. Gives the ids of the credentials that kept theirs.
 */
export async function importCredentials(
  arrivals: readonly ArrivingCredential[],
  {replaceTokens}: {replaceTokens?: boolean},
  {stored: credentials, database, deployment, clock}: CredentialParts,
): Promise<ReadonlySet<string>> {
  const kept = new Set<string>()
  await deployment.edit(async (revision) => {
    kept.clear()
    const rows = new Map(revision.credentials.map((row) => [row.id, row]))
    const changes: {row: CredentialRow; digest: string | undefined}[] = []
    for (const arrival of arrivals) {
      const {id, name, type} = arrival
      const row = replaceTokens ? undefined : rows.get(id)
      const stored = row && {
        row,
        fields: credentials.open(row),
        imported: await database.read(() => importedTokens(id)),
      }
      const keepsTokens = stored && hasNewerTokens(stored, arrival)
      if (keepsTokens) kept.add(id)
      const fields = keepsTokens ? {...arrival.fields, oauthTokenData: stored.fields.oauthTokenData} : arrival.fields
      const isSame = stored?.row.name === name && stored.row.type === type && isDeepStrictEqual(stored.fields, fields)
      const now = clock.now()
      changes.push({
        row: isSame
          ? stored.row
          : {id, name, type, createdAt: now, updatedAt: now, sealed: credentials.seal(id, fields)},
        digest: digestOfTokens(arrival.fields),
      })
    }
    return function* (): Query<void> {
      for (const {row, digest} of changes) {
        yield* saveCredential(row)
        if (digest) yield* noteImportedTokens(row.id, digest)
      }
    }
  })
  return kept
}

function hasNewerTokens({row, fields, imported}: Stored, arrival: ArrivingCredential): boolean {
  const [ours, theirs] = [digestOfTokens(fields), digestOfTokens(arrival.fields)]
  if (!ours || ours === theirs || row.type !== arrival.type || !isSameClient(fields, arrival.fields)) return false
  if (!theirs) return (fields.scope || '') === (arrival.fields.scope || '')
  if (imported.includes(theirs)) return true
  // These tokens are new here. Ours can be newer only if they were renewed here, after the file's were.
  const wereRenewed = !imported.includes(ours) && row.updatedAt > row.createdAt
  if (arrival.changedAt === undefined) return wereRenewed && imported.length === 0
  return wereRenewed && arrival.changedAt < row.updatedAt
}

function digestOfTokens({oauthTokenData: tokens}: JsonObject): string | undefined {
  if (!isJsonObject(tokens) || Object.keys(tokens).length === 0) return undefined
  const entries = Object.entries(tokens).sort(([a], [b]) => (a < b ? -1 : 1))
  return digestOf(...entries)
}
