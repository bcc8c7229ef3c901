import {createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes, timingSafeEqual} from 'node:crypto'
import type {Database} from '../../store/database.js'
import {keyCheck, offerKeyCheck} from '../../store/queries/state.js'
import {BatonError} from '../../support/errors.js'

const CIPHER = 'aes-256-gcm'
const FORMAT = 'v1'
const NONCE_BYTES = 12
const RETIRED_LABEL = 'retired keys'

// All that is sealed, by the label that it is sealed under. A rotation has to know each.
export const credentialLabel = (id: string): string => `credential ${id}`
export const effectLabel = (place: string): string => `effect ${place}`

/** A signing key from before a rotation. It serves the executions that existed then, whose links are out, and no other. */
interface RetiredKey {
  readonly upToExecution: number
  readonly hex: string
}

/** Seals credentials and signs resume URLs, under keys derived from the encryption key and the database's own salt. */
export class Vault {
  /** What the database keeps to know the key by: the salt, a signature, and the retired keys, sealed. */
  check: string
  private readonly sealingKey: Buffer
  private readonly signingKey: Buffer
  /** Oldest first. */
  private retired: readonly RetiredKey[] = []

  private constructor(encryptionKey: string, salt = randomBytes(16).toString('hex')) {
    const derive = (purpose: string): Buffer => Buffer.from(hkdfSync('sha256', encryptionKey, salt, purpose, 32))
    this.sealingKey = derive('seal')
    this.signingKey = derive('sign')
    this.check = `${salt}.${hmac(this.signingKey, 'key check')}`
  }

  /** The first key that a database is used with is its key until a rotation, and any other is refused here. */
  static async open(database: Database, encryptionKey: string): Promise<Vault> {
    // No database is given an empty key, though one that has it still opens.
    const stored =
      (await database.read(keyCheck)) ??
      (encryptionKey && (await database.writeAlone(() => offerKeyCheck(new Vault(encryptionKey).check))))
    const vault = Vault.matching(stored, encryptionKey)
    if (vault) return vault
    const message = encryptionKey
      ? 'The encryption key is not the one that this database was made with, or last rotated to. Set N8N_ENCRYPTION_KEY to that.'
      : `The file encryption-key in BATON_HOME is empty. Put ${stored ? "this database's key in it" : 'a key in it, or delete it to have one generated'}.`
    throw new BatonError('usage', 'wrong-encryption-key', message)
  }

  static async fits(database: Database, encryptionKey: string): Promise<boolean> {
    return Vault.matching((await database.read(keyCheck)) ?? '', encryptionKey) !== undefined
  }

  private static matching(check: string, encryptionKey: string): Vault | undefined {
    const [salt = '', signature, ...sealed] = check.split('.')
    const vault = new Vault(encryptionKey, salt)
    if (vault.check !== `${salt}.${signature}`) return undefined
    if (sealed.length > 0) vault.retired = JSON.parse(vault.unseal(sealed.join('.'), RETIRED_LABEL))
    vault.check = check
    return vault
  }

  /** The vault of another key, which still knows the links of the executions so far. */
  successor(encryptionKey: string, latestExecution: number): Vault {
    const next = new Vault(encryptionKey)
    next.retired = [...this.retired, {upToExecution: latestExecution, hex: this.signingKey.toString('hex')}]
    next.check += `.${next.seal(JSON.stringify(next.retired), RETIRED_LABEL)}`
    return next
  }

  /** `label` is authenticated too, so a sealed value cannot be moved to another record. */
  seal(text: string, label: string): string {
    const nonce = randomBytes(NONCE_BYTES)
    const cipher = createCipheriv(CIPHER, this.sealingKey, nonce).setAAD(Buffer.from(label))
    const content = Buffer.concat([cipher.update(text), cipher.final()])
    return [FORMAT, ...[nonce, cipher.getAuthTag(), content].map((part) => part.toString('base64url'))].join('.')
  }

  unseal(sealed: string, label: string): string {
    const [, nonce = '', tag = '', content = ''] = sealed.split('.')
    const decipher = createDecipheriv(CIPHER, this.sealingKey, Buffer.from(nonce, 'base64url'), {authTagLength: 16})
    decipher.setAAD(Buffer.from(label)).setAuthTag(Buffer.from(tag, 'base64url'))
    return Buffer.concat([decipher.update(content, 'base64url'), decipher.final()]).toString()
  }

  /** `text` must name the execution, as its id only chooses the key. */
  sign(executionId: string, text: string): string {
    const retired = this.retired.find(({upToExecution}) => Number(executionId) <= upToExecution)
    return hmac(retired ? Buffer.from(retired.hex, 'hex') : this.signingKey, text)
  }

  verify(executionId: string, text: string, signature: string): boolean {
    const [expected, given] = [Buffer.from(this.sign(executionId, text)), Buffer.from(signature)]
    return expected.length === given.length && timingSafeEqual(expected, given)
  }
}

function hmac(key: Buffer, text: string): string {
  return createHmac('sha256', key).update(text).digest('hex')
}
