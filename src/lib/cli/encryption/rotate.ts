import {existsSync} from 'node:fs'
import {setTimeout as sleep} from 'node:timers/promises'
import {existingEncryptionKey, findKey, replaceEncryptionKey, stageEncryptionKey} from '../../config/home.js'
import type {Settings} from '../../config/settings.js'
import {type Resealed, resealAll} from '../../runtime/credentials/rotation.js'
import {adoptStagedKey} from '../../runtime/credentials/staged-key.js'
import {Vault} from '../../runtime/credentials/vault.js'
import type {Database} from '../../store/database.js'
import {openDatabase} from '../../store/open.js'
import {heartbeats} from '../../store/queries/owners.js'
import {BatonError} from '../../support/errors.js'
import {createLogger} from '../../support/log.js'
import {readKeyFile} from '../transfer/credentials.js'

/** Three heartbeats. */
const SILENCE = {looks: 12, everyMs: 250}

export interface RotationSummary extends Resealed {
  /** False if the database had this key already. */
  readonly rotated: boolean
  /** Where the next server takes its key from. A setting is the operator's to change. */
  readonly keySource: 'home' | 'setting'
}

/** Nothing is touched until both keys have been checked, and `approve` has let it go ahead. */
export async function rotateKey(
  settings: Settings,
  keyFile: string,
  approve: () => Promise<void>,
): Promise<RotationSummary> {
  const newKey = await readKeyFile(keyFile)
  if (/[\p{Cc}]/u.test(newKey)) throw new BatonError('usage', 'no-key', `${keyFile}: a key must be one line of text.`)
  const keySource = settings.encryptionKey === undefined ? 'home' : 'setting'
  await assertFileUnused(settings)
  const database = await openDatabase(settings.database, createLogger(settings.log), {create: false, upgrade: false})
  try {
    await adoptStagedKey(settings, database)
    if (await Vault.fits(database, newKey)) return {rotated: false, credentials: 0, results: 0, keySource}
    const oldKey = existingEncryptionKey(settings)
    const vault = await Vault.open(database, oldKey)
    await approve()
    await assertNoHeartbeat(database)

    // Also where a setting overrides the file, since a command that lacks the setting reads it.
    const isInHome = findKey({...settings, encryptionKey: undefined}, 'encryptionKey') === oldKey
    if (isInHome) stageEncryptionKey(settings, newKey)
    const resealed = await resealAll(database, vault, newKey)
    if (isInHome) replaceEncryptionKey(settings, newKey)
    return {rotated: true, ...resealed, keySource}
  } finally {
    await database.close()
  }
}

async function assertFileUnused({database}: Settings): Promise<void> {
  if (database.type !== 'sqlite' || !existsSync(database.file)) return
  if ((await import('../../store/backup-file.js')).isInUse(database.file)) throw inUse(database.file)
}

/** Finds a server on any host. A process that was killed leaves its row behind, so only one that changes counts. */
async function assertNoHeartbeat(database: Database): Promise<void> {
  const before = new Map((await database.read(heartbeats)).map(({id, beats}) => [id, beats]))
  for (let look = 0; before.size > 0 && look < SILENCE.looks; look++) {
    await sleep(SILENCE.everyMs)
    if ((await database.read(heartbeats)).some(({id, beats}) => beats !== before.get(id))) throw inUse('The database')
  }
}

function inUse(what: string): BatonError {
  return new BatonError('conflict', 'in-use', `${what} is in use. Stop every main, worker and webhook process first.`)
}
