import type {Database} from '../../store/database.js'
import {latestId} from '../../store/queries/executions.js'
import {resealCredentials, resealResults} from '../../store/queries/resealing.js'
import {bumpRevision, replaceKeyCheck} from '../../store/queries/state.js'
import type {Query} from '../../store/sql.js'
import {BatonError} from '../../support/errors.js'
import {credentialLabel, effectLabel, type Vault} from './vault.js'

/** How much was sealed anew. */
export interface Resealed {
  readonly credentials: number
  readonly results: number
}

/** Moves a database to another key in one transaction, so it is wholly under the one or wholly under the other. */
export function resealAll(database: Database, vault: Vault, newKey: string): Promise<Resealed> {
  return database.writeAlone(function* (): Query<Resealed> {
    yield* bumpRevision()
    const next = vault.successor(newKey, yield* latestId())
    if (!(yield* replaceKeyCheck(vault.check, next.check)))
      throw new BatonError('conflict', 'key-rotated', 'Another rotation has changed the key meanwhile.')

    const reseal = (sealed: string, label: string, what: string): string => {
      try {
        return next.seal(vault.unseal(sealed, label), label)
      } catch (cause) {
        const message = `${what} is damaged, and cannot be sealed anew. Delete it first. The key has not changed.`
        throw new BatonError('failed', 'damaged-secret', message, {cause})
      }
    }
    return {
      credentials: yield* resealCredentials(({id, name, sealed}) =>
        reseal(sealed, credentialLabel(id), `The credential "${name}"`),
      ),
      results: yield* resealResults(({executionId, place, result}) =>
        reseal(result, effectLabel(place), `Execution ${executionId}`),
      ),
    }
  })
}
