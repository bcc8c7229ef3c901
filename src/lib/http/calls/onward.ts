import {randomBytes} from 'node:crypto'
import type {IncomingHttpHeaders} from 'node:http'
import type {CallerResponse} from '../../engine/host.js'
import {jsonResponse} from '../../engine/responses.js'
import {wantsPage} from '../refusals.js'

/**
 * Without its origin, as the person may have come by another than the public one. Each step has an address of its own,
 * so that a browser keeps a copy of each page for Back.
 */
export function nextStepAt(pagesUrl: string): string {
  const {pathname, search} = new URL(pagesUrl)
  return `${pathname}?baton-page=${randomBytes(3).toString('hex')}&${search.slice(1)}`
}

/** A browser is sent on with a GET, which it can repeat. A script is told the address, as in n8n. */
export function sendOnward(pagesUrl: string, headers: IncomingHttpHeaders): CallerResponse {
  if (!wantsPage(headers)) return jsonResponse(200, {formWaitingUrl: pagesUrl})
  return {status: 303, headers: {location: nextStepAt(pagesUrl)}}
}
