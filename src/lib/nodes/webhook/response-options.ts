import {validateHeaderName, validateHeaderValue} from 'node:http'
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {CallerResponse} from '../../engine/host.js'
import {messageOf} from '../../support/errors.js'
import {listOf, text} from '../shared/parameters.js'

export const statusCode = z.coerce.number().int().min(200).max(599)

export const responseHeaders = z.object({entries: listOf({name: text(), value: text()})}).optional()

/** These belong to the connection, which is baton's to manage. */
const FRAMING = new Set(['content-length', 'transfer-encoding', 'connection'])

/** A value with a line break is refused, so that a user's text cannot start a header of its own. */
export function headersFrom(option: z.output<typeof responseHeaders>): CallerResponse['headers'] {
  const entries = (option?.entries ?? []).map(({name, value}) => [name.trim().toLowerCase(), value] as const)
  const sent = entries.filter(([name, value]) => name && !FRAMING.has(name) && isValidHeader(name, value))
  // Of any other name, the last value stands, but each cookie needs a header of its own.
  const cookies = sent.flatMap(([name, value]) => (name === 'set-cookie' ? [value] : []))
  return Object.fromEntries<string | string[]>(cookies.length > 1 ? [...sent, ['set-cookie', cookies]] : sent)
}

export function isValidHeader(name: string, value: string): true {
  try {
    validateHeaderName(name)
    validateHeaderValue(name, value)
    return true
  } catch (cause) {
    throw new NodeOperationError(`The response cannot be sent: ${messageOf(cause)}`, {cause})
  }
}
