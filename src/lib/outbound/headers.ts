import {validateHeaderName} from 'node:http'
import {unescape as percentDecode} from 'node:querystring'
import {NodeOperationError} from '../engine/errors.js'
import {copyFields} from '../support/json.js'

/** Of names that differ only in case, the last counts. */
export type Headers = Readonly<Record<string, string>>
/** As Node gives them, and so n8n: with lower-case names, and a list only for `set-cookie`. */
export type AnswerHeaders = Readonly<Record<string, string | string[] | undefined>>

const SECRET_HEADERS = ['authorization', 'cookie', 'proxy-authorization', 'host']
/** They come along with a pasted request, but speak of the connection, which is the client's to manage. */
const CONNECTION_HEADERS = ['connection', 'expect', 'keep-alive', 'transfer-encoding', 'upgrade']
/** These cannot be lists, so a second one is ignored. */
const SINGLE_HEADERS = ['content-disposition', 'content-length', 'content-type', 'etag', 'last-modified', 'location']
/** Line breaks, other control characters but the tab, and the invisible ones that come along when text is copied. */
const UNSEEN = /[^\t\x20-\x7e\x80-\uffff]|[\u200b\u2060\ufeff]/g

export function headerOf(headers: Headers, name: string): string | undefined {
  return Object.entries(headers).findLast(([each]) => each.toLowerCase() === name)?.[1]
}

export function without(headers: Headers, names: readonly string[]): Headers {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !names.includes(name.toLowerCase())))
}

/** For a request that leaves the origin which its author wrote it for. */
export function withoutSecretHeaders(headers: Headers): Headers {
  return without(headers, SECRET_HEADERS)
}

/** The headers as they go out. A later one replaces an earlier one of its name, or with no value removes it. */
export function sendable(headers: readonly (readonly [string, string | undefined])[]): Headers {
  const last = new Map(headers.map(([name, value]) => [name.trim().toLowerCase(), {name, value}]))
  const sent: [string, string][] = []
  for (const [key, {name, value}] of last) {
    const asksToClose = key === 'connection' && value === 'close'
    if (value === undefined || (CONNECTION_HEADERS.includes(key) && !asksToClose)) continue
    sent.push([checked(name.trim()), asBytes(key === 'accept-encoding' ? withoutZstd(value) : value)])
  }
  return Object.fromEntries(sent)
}

function checked(name: string): string {
  try {
    validateHeaderName(name)
    return name
  } catch {
    throw new NodeOperationError(`${JSON.stringify(name)} cannot be the name of a header`)
  }
}

/** A value travels as bytes. Text that Latin-1 cannot hold goes as UTF-8, as curl sends it. */
function asBytes(value: string): string {
  const text = value.replace(UNSEEN, '').trim()
  return /[\u0100-\uffff]/.test(text) ? Buffer.from(text).toString('latin1') : text
}

/** A browser's headers ask for it, and Node 20 cannot unpack it. */
function withoutZstd(codings: string): string {
  return codings.replace(/(^|,)\s*zstd[^,]*/i, '').replace(/^,/, '')
}

export function received(headers: AnswerHeaders): AnswerHeaders {
  const joined: Record<string, AnswerHeaders[string]> = copyFields(headers)
  for (const [name, value] of Object.entries(headers)) {
    if (name === 'set-cookie') joined[name] = [value ?? []].flat()
    else if (Array.isArray(value)) joined[name] = SINGLE_HEADERS.includes(name) ? value[0] : value.join(', ')
  }
  return joined
}

export function basicAuthorization(user: unknown = '', password: unknown = ''): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`
}

/** The login within an address, as a header's value. Either half may be empty, as when the user is an API key. */
export function loginOf({username, password}: URL): string | undefined {
  return username || password ? basicAuthorization(percentDecode(username), percentDecode(password)) : undefined
}
