import {once} from 'node:events'
import type {IncomingMessage} from 'node:http'
import {connect} from 'node:net'
import {wrongSetting} from '../../config/environment.js'
import {findKey, recordedInstance} from '../../config/home.js'
import type {Settings} from '../../config/settings.js'
import {BatonError, codeOf, messageOf} from '../../support/errors.js'

/** A server that says nothing for this long is taken to be away. An import of thousands of workflows takes less. */
const SILENCE_MS = 120_000
const LARGE_BODY = 2 ** 20

export interface ApiRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'
  readonly path: string
  readonly headers: Record<string, string>
  readonly body?: string
}

export interface ApiResponse {
  readonly status: number
  readonly body: AsyncIterable<Buffer>
}

/** A way to the API: over the network, or in this process. */
export interface Connection {
  /** Not set when there is no server. */
  readonly url?: string
  send(request: ApiRequest): Promise<ApiResponse>
  close(): Promise<void>
}

/** The instance that the settings name, else the live one recorded in the data folder, else the database itself. */
export async function openConnection(settings: Settings, options: {create: boolean}): Promise<Connection> {
  const url = settings.instanceUrl ?? (await liveUrl(settings))
  if (!url) return (await import('../../roles/offline.js')).openOffline(settings, options)
  const apiKey = findKey(settings, 'apiKey')
  if (!apiKey) throw wrongSetting(`Set BATON_API_KEY to the API key of the instance at ${url}.`)
  return overHttp(url, apiKey)
}

/** A killed server leaves its record behind, and another process may since have got its pid or its port. */
async function liveUrl(settings: Settings): Promise<string | undefined> {
  const record = recordedInstance(settings)
  if (!record || !isAlive(record.pid)) return undefined
  const {hostname, port} = new URL(record.url)
  const socket = connect(Number(port || 80), hostname.replace(/^\[|]$/g, ''))
  return once(socket, 'connect')
    .then(() => record.url)
    .catch(() => undefined)
    .finally(() => socket.destroy())
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) === 'EPERM'
  }
}

/** With `node:http`, as `fetch` takes longer to load than most commands take to run. */
export async function overHttp(url: string, apiKey: string): Promise<Connection> {
  const {Agent, request} = url.startsWith('https:') ? await import('node:https') : await import('node:http')
  const agent = new Agent({keepAlive: true, maxSockets: 16})
  return {
    url,
    send: ({method, path, headers, body}) =>
      new Promise<ApiResponse>((resolve, reject) => {
        const options = {method, agent, timeout: SILENCE_MS, headers: {...headers, 'x-n8n-api-key': apiKey}}
        const sent = request(url + path, options, (response) =>
          resolve({status: response.statusCode ?? 0, body: bodyOf(response, url)}),
        )
        sent.on('timeout', () => sent.destroy(new Error(`no answer in ${SILENCE_MS / 1000} s`)))
        sent.on('error', (cause) => {
          // A server hangs up on a body that it will not read, often before its 413 has arrived.
          const isCutOff = (body?.length ?? 0) > LARGE_BODY && /^(EPIPE|ECONNRESET)$/.test(codeOf(cause) ?? '')
          reject(isCutOff ? tooLarge(`The server at ${url} hung up on the request, probably`) : unreachable(url, cause))
        })
        sent.end(body)
      }),
    close: async () => agent.destroy(),
  }
}

async function* bodyOf(response: IncomingMessage, url: string): AsyncGenerator<Buffer> {
  try {
    yield* response
  } catch (cause) {
    throw unreachable(url, cause)
  }
}

export function tooLarge(what: string): BatonError {
  return new BatonError('invalid', 'too-large', `${what} as too large; see N8N_PAYLOAD_SIZE_MAX.`)
}

function unreachable(url: string, cause: unknown): BatonError {
  const why = messageOf(cause) || codeOf(cause)
  return new BatonError('unavailable', 'unreachable', `Cannot reach the instance at ${url}: ${why}.`, {cause})
}
