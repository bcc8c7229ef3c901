import {createHash, randomBytes} from 'node:crypto'

/** Sixteen letters and digits, like n8n's ids. Given bytes of a digest, the id is the same each time. */
export function newId(bytes: Buffer = randomBytes(32)): string {
  return bytes
    .toString('base64')
    .replace(/[^a-z\d]/gi, '')
    .slice(0, 16)
}

/** The same id for the same text. */
export function idFrom(text: string): string {
  return newId(createHash('sha256').update(text).digest())
}
