import type {IncomingMessage, ServerResponse} from 'node:http'
import type {HttpSettings} from '../config/http.js'
import {JSON_TYPE} from '../engine/responses.js'
import type {Endpoint} from '../engine/trigger.js'
import type {Exchange} from './calls/triggers.js'
import {HttpError, wantsPage} from './refusals.js'
import type {Handler} from './server.js'

interface CallServer {
  serve(exchange: Exchange): Promise<void>
}

/** What a process serves. Each role leaves out what it does not have. */
export interface Doors {
  readonly triggers?: CallServer
  readonly resumes?: CallServer
  readonly api?: Handler
  readonly oauthCallback?: Handler
  readonly metrics?: Handler
  isReady(): Promise<boolean>
}

/** Sends each request to the part that owns its path. Calls of workflows are the hot path, so no framework stands before them. */
export function frontDoor({paths}: HttpSettings, doors: Doors): Handler {
  const mounts: [prefix: string, base: Endpoint['base'], server: CallServer | undefined][] = [
    [`/${paths.webhook}/`, 'webhook', doors.triggers],
    [`/${paths.form}/`, 'form', doors.triggers],
    [`/${paths.mcp}/`, 'mcp', doors.triggers],
    [`/${paths.webhookWaiting}/`, 'webhook', doors.resumes],
    [`/${paths.formWaiting}/`, 'form', doors.resumes],
  ]
  const others = new Map<string, Handler | undefined>([
    [`/${paths.health}`, (_, response) => sendJson(response, 200, {status: 'ok'})],
    [`/${paths.health}/readiness`, (_, response) => void sendReadiness(response, doors)],
    [`/${paths.oauthCallback}`, doors.oauthCallback],
    ['/metrics', doors.metrics],
  ])
  const isLostPerson = (request: IncomingMessage, pathname: string): boolean =>
    wantsPage(request.headers) && !pathname.startsWith(`/${paths.api}/`) && pathname !== '/cluster-info'
  return (request, response) => {
    const url = request.url ?? '/'
    const mark = url.indexOf('?')
    const pathname = mark < 0 ? url : url.slice(0, mark)
    for (const [prefix, base, server] of mounts) {
      if (!server || !pathname.startsWith(prefix)) continue
      const path = pathname.slice(prefix.length, pathname.endsWith('/') ? -1 : undefined)
      return void server.serve({request, response, base, path, search: mark < 0 ? '' : url.slice(mark + 1)})
    }
    const handle = others.get(pathname) ?? (isLostPerson(request, pathname) ? showNotFound : doors.api) ?? notFound
    handle(request, response)
  }
}

async function sendReadiness(response: ServerResponse, doors: Doors): Promise<void> {
  const isReady = await doors.isReady()
  sendJson(response, isReady ? 200 : 503, {status: isReady ? 'ok' : 'error'})
}

function notFound(_request: IncomingMessage, response: ServerResponse): void {
  sendJson(response, 404, {message: 'not found'})
}

function showNotFound(_request: IncomingMessage, response: ServerResponse): void {
  void import('./problem-pages.js').then(({problemPage}) => {
    const {status, headers, body} = problemPage(new HttpError(404, 'not found'))
    response.writeHead(status, headers).end(body)
  })
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, {'content-type': JSON_TYPE}).end(JSON.stringify(body))
}
