import {
  type CipherGCMTypes,
  createCipheriv,
  createDecipheriv,
  getCipherInfo,
  privateDecrypt,
  publicEncrypt,
  randomBytes,
  scrypt,
} from 'node:crypto'
import {NodeOperationError} from '../../engine/errors.js'
import {asPem} from '../../support/pem.js'

export const CIPHERS = ['aes-256-gcm', 'aes-192-gcm', 'aes-128-gcm', 'chacha20-poly1305'] as const
type Cipher = (typeof CIPHERS)[number]

// A message is laid out as n8n's is, so that each can read the other's: version, salt, nonce, tag, then the text.
const VERSION = 1
const ENDS = {version: 1, salt: 17, nonce: 29, tag: 45}
const TAG = {authTagLength: ENDS.tag - ENDS.nonce}
const SCRYPT = {N: 2 ** 16, r: 8, p: 1, maxmem: 2 ** 27}

export async function encryptWithPassphrase(text: string, cipher: Cipher, passphrase: string): Promise<string> {
  const salt = randomBytes(ENDS.salt - ENDS.version)
  const nonce = randomBytes(ENDS.nonce - ENDS.salt)
  const encipher = createCipheriv(cipher as CipherGCMTypes, await deriveKey(passphrase, salt, cipher), nonce, TAG)
  const body = [encipher.update(text, 'utf8'), encipher.final()]
  return Buffer.concat([Buffer.of(VERSION), salt, nonce, encipher.getAuthTag(), ...body]).toString('base64')
}

export async function decryptWithPassphrase(text: string, cipher: Cipher, passphrase: string): Promise<string> {
  const message = Buffer.from(text, 'base64')
  if (message.length < ENDS.tag || message[0] !== VERSION) {
    throw new NodeOperationError('The value is not one that this node encrypted', {parameter: 'value'})
  }
  const key = await deriveKey(passphrase, message.subarray(ENDS.version, ENDS.salt), cipher)
  const decipher = createDecipheriv(cipher as CipherGCMTypes, key, message.subarray(ENDS.salt, ENDS.nonce), TAG)
  decipher.setAuthTag(message.subarray(ENDS.nonce, ENDS.tag))
  try {
    return Buffer.concat([decipher.update(message.subarray(ENDS.tag)), decipher.final()]).toString()
  } catch (cause) {
    const reason = 'The value could not be decrypted: the passphrase or the cipher is wrong, or the value was changed'
    throw new NodeOperationError(reason, {parameter: 'value', cause})
  }
}

export function encryptWithKey(text: string, publicKey: string): string {
  return publicEncrypt({key: asPem(publicKey), oaepHash: 'sha256'}, Buffer.from(text)).toString('base64')
}

export function decryptWithKey(text: string, privateKey: string): string {
  return privateDecrypt({key: asPem(privateKey), oaepHash: 'sha256'}, Buffer.from(text, 'base64')).toString()
}

function deriveKey(passphrase: string, salt: Buffer, cipher: Cipher): Promise<Buffer> {
  const length = getCipherInfo(cipher)?.keyLength ?? 0
  return new Promise((resolve, reject) => {
    scrypt(passphrase, salt, length, SCRYPT, (error, key) => (error ? reject(error) : resolve(key)))
  })
}
