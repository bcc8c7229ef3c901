import {isUtf8} from 'node:buffer'

export function namesUtf8(charset: string): boolean {
  return /^utf-?8$/i.test(charset)
}

/** For a header's text. Browsers send UTF-8, and older programs the Latin-1 of HTTP. */
export function utf8OrLatin1(bytes: Buffer): string {
  return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1')
}
