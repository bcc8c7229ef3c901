import {createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes, timingSafeEqual} from 'node:crypto'
import type {Database} from '../../store/database.js'
import {keyCheck, offerKeyCheck} from '../../store/queries/state.js'
import {BatonError} from '../../support/errors.js'

const CIPHER = 'aes-256-gcm'
const FORMAT = 'v1'
const NONCE_BYTES = 12

/** Seals credentials and signs resume URLs, under keys derived from the encryption key and the database's own salt. */
export class Vault {
  private readonly sealingKey: Buffer
  private readonly signingKey: Buffer

  private constructor(encryptionKey: string, salt: string) {
    const derive = (purpose: string): Buffer => Buffer.from(hkdfSync('sha256', encryptionKey, salt, purpose, 32))
    this.sealingKey = derive('seal')
    this.signingKey = derive('sign')
  }

  /** The first key that a database is used with is its key for good, and any other is refused here. */
  static async open(database: Database, encryptionKey: string): Promise<Vault> {
    const checkFor = (salt: string): string => `${salt}.${new Vault(encryptionKey, salt).sign('key check')}`
    const offer = checkFor(randomBytes(16).toString('hex'))
    // No database is given an empty key, though one that has it still opens.
    const stored =
      (await database.read(keyCheck)) ?? (encryptionKey && (await database.writeAlone(() => offerKeyCheck(offer))))
    const [salt = ''] = stored.split('.')
    if (stored === checkFor(salt)) return new Vault(encryptionKey, salt)
    const message = encryptionKey
      ? 'The encryption key is not the one that this database was made with. Set N8N_ENCRYPTION_KEY to that.'
      : `The file encryption-key in BATON_HOME is empty. Put ${stored ? "this database's key in it" : 'a key in it, or delete it to have one generated'}.`
    throw new BatonError('usage', 'wrong-encryption-key', message)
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

  sign(text: string): string {
    return createHmac('sha256', this.signingKey).update(text).digest('hex')
  }

  verify(text: string, signature: string): boolean {
    const [expected, given] = [Buffer.from(this.sign(text)), Buffer.from(signature)]
    return expected.length === given.length && timingSafeEqual(expected, given)
  }
}
