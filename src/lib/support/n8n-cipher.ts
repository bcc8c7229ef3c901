import {createCipheriv, createDecipheriv, createHash, randomBytes} from 'node:crypto'
import {BatonError} from './errors.js'
import {isJsonObject, type JsonObject} from './json.js'

// The `data` of a credential in n8n's export files: what `openssl enc -aes-256-cbc -md md5 -a` writes.

const MAGIC = Buffer.from('Salted__')
const SALT_BYTES = 8

/** OpenSSL's `EVP_BytesToKey` with one round of MD5, which Node does not expose. */
function keyAndIv(secret: string, salt: Buffer): [key: Buffer, iv: Buffer] {
  const next = (previous: Buffer): Buffer =>
    createHash('md5').update(previous).update(secret, 'latin1').update(salt).digest()
  const first = next(Buffer.alloc(0))
  const second = next(first)
  return [Buffer.concat([first, second]), next(second)]
}

export function encryptFields(fields: JsonObject, secret: string): string {
  const salt = randomBytes(SALT_BYTES)
  const cipher = createCipheriv('aes-256-cbc', ...keyAndIv(secret, salt))
  return Buffer.concat([MAGIC, salt, cipher.update(JSON.stringify(fields)), cipher.final()]).toString('base64')
}

/** Nothing authenticates the format, so a wrong key shows as bad padding, or as content that is not a JSON object. */
export function decryptFields({name, data}: {name: string; data: string | JsonObject}, secret: string): JsonObject {
  if (typeof data !== 'string') return data
  const bytes = Buffer.from(data, 'base64')
  if (!bytes.subarray(0, MAGIC.length).equals(MAGIC)) {
    const message = `The data of credential "${name}" is not in n8n's portable format; export it with --decrypted.`
    throw new BatonError('invalid', 'unknown-cipher', message)
  }
  const contentStart = MAGIC.length + SALT_BYTES
  try {
    const decipher = createDecipheriv('aes-256-cbc', ...keyAndIv(secret, bytes.subarray(MAGIC.length, contentStart)))
    const fields: unknown = JSON.parse(
      Buffer.concat([decipher.update(bytes.subarray(contentStart)), decipher.final()]).toString(),
    )
    if (isJsonObject(fields)) return fields
  } catch {
    // The cause is left out, as it may quote what was decrypted.
  }
  throw new BatonError('invalid', 'wrong-key', `Credential "${name}" was encrypted with another key.`)
}
