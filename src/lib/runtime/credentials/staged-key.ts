import {replaceEncryptionKey, stagedEncryptionKey} from '../../config/home.js'
import type {Settings} from '../../config/settings.js'
import type {Database} from '../../store/database.js'
import {Vault} from './vault.js'

/**
 * A database and a file cannot change together. So a rotation puts its key beside the old one before it commits, and
 * whoever finds that the database has taken that key does what is left.
 */
export async function adoptStagedKey(settings: Settings, database: Database): Promise<void> {
  const staged = stagedEncryptionKey(settings)
  if (staged && (await Vault.fits(database, staged))) replaceEncryptionKey(settings, staged)
}
