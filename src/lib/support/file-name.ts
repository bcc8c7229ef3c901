import {isUtf8} from 'node:buffer'
import {parameterOf} from './headers.js'

/**
 * The file's name in a Content-Disposition header, without any folder. Many programs leave a name unquoted or send
 * it as bare UTF-8, which RFC 6266 forbids and browsers accept.
 */
export function fileNameIn(disposition: string): string | undefined {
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
  const text = bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1').replace(/\p{Cc}/gu, '')
  return text.split(/[/\\]/).findLast((segment) => !/^\.{0,2}$/.test(segment))
}
