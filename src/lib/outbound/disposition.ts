// The names in a Content-Disposition header.
import {parameterOf} from '../support/headers.js'
import {decodeEscaped} from './charsets/requests.js'
import {utf8OrLatin1} from './charsets/utf8.js'

/** A name that a caller gave to an upload, as it was given: a percent sign is an escape only in the extended form. */
export function uploadNameIn(disposition: string | undefined, key: 'name' | 'filename'): string | undefined {
  const [, charset, escaped] = /^([^']*)'[^']*'(.*)/.exec(parameterOf(disposition, `${key}*`) ?? '') ?? []
  if (escaped) return decodeEscaped(escaped, {charset, mayReplace: true})
  const name = parameterOf(disposition, key)
  return name && utf8OrLatin1(Buffer.from(name, 'latin1'))
}

/**
 * The name that a service gave to a download, without any folder. Many programs leave a name unquoted or send
 * it as bare UTF-8, which RFC 6266 forbids and browsers accept.
 */
export function downloadNameIn(disposition: string): string | undefined {
  const extended = parameterOf(disposition, 'filename*')?.replace(/^[\w-]*'[\w-]*'/, '')
  const name = extended || parameterOf(disposition, 'filename')
  return name ? lastSegment(name) : undefined
}

/** The last part of a path as a header or a URL spells it: in bytes, any of which may be escaped with a percent sign. */
export function lastSegment(path: string): string | undefined {
  const bytes = Buffer.from(
    path.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
    'latin1',
  )
  const text = utf8OrLatin1(bytes).replace(/\p{Cc}/gu, '')
  return text.split(/[/\\]/).findLast((segment) => !/^\.{0,2}$/.test(segment))
}
