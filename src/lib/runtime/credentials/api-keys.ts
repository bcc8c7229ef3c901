import {randomBytes} from 'node:crypto'
import type {Database} from '../../store/database.js'
import {type ApiKeyRow, addApiKey, allApiKeys, findApiKey, removeApiKey} from '../../store/queries/api-keys.js'
import type {Clock} from '../../support/clock.js'
import {digestOf} from '../../support/digest.js'
import {BatonError, found} from '../../support/errors.js'

/** What the log calls the instance's own key, which is a setting and is not stored. */
export const OWNER = 'owner'
/** Lets a secret scanner know one of these keys, and spares the database a look for any other text. */
const PREFIX = 'baton_'

/** The named keys of the API. Only their digests are stored. A key is random, so a quick digest is as safe as a slow one. */
export class ApiKeys {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  list(): Promise<ApiKeyRow[]> {
    return this.database.read(allApiKeys)
  }

  /** Asks the database each time, so that a revoked key is refused at once by every main. */
  async identify(key: string): Promise<ApiKeyRow | undefined> {
    return key.startsWith(PREFIX) ? this.database.read(() => findApiKey(digestOf(key))) : undefined
  }

  /** The key cannot be had again. */
  async create(name: string, {isReadOnly}: {isReadOnly: boolean}): Promise<ApiKeyRow & {readonly key: string}> {
    const key = PREFIX + randomBytes(32).toString('base64url')
    const row: ApiKeyRow = {name, isReadOnly: isReadOnly ? 1 : 0, createdAt: this.clock.now()}
    if (name === OWNER)
      throw new BatonError('conflict', 'name-taken', `"${OWNER}" is the name of the instance's own key.`)
    if (await this.database.write(() => addApiKey(row, digestOf(key)))) return {...row, key}
    throw new BatonError('conflict', 'name-taken', `There is already a key called "${name}".`)
  }

  async revoke(name: string): Promise<ApiKeyRow> {
    return found(await this.database.write(() => removeApiKey(name)), 'key', name)
  }
}
