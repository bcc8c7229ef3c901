import {once} from 'node:events'
import {createServer, type IncomingHttpHeaders} from 'node:http'
import type {AddressInfo} from 'node:net'
import {buffer} from 'node:stream/consumers'
import {onTestFinished} from 'vitest'
import type {ExecutionHost} from '../../src/lib/engine/host.js'
import type {JsonObject} from '../../src/lib/support/json.js'
import type {WorkflowNode} from '../../src/lib/workflow/definition.js'
import type {Item} from '../../src/lib/workflow/items.js'
import {effectLog, execute, node, workflow} from './workflows.js'

export interface Received {
  readonly method: string
  readonly url: string
  readonly path: string
  readonly query: Record<string, string>
  readonly headers: IncomingHttpHeaders
  readonly bytes: Buffer
  readonly text: string
}

type Reply = {status?: number; headers?: Record<string, string>; json?: unknown; body?: string | Buffer}

/** An HTTP server on loopback, for the length of one test. */
export async function serve(answer: (request: Received) => Reply | Promise<Reply> = () => ({json: {ok: true}})) {
  const requests: Received[] = []
  const server = createServer(async (incoming, outgoing) => {
    const {method = '', url = '', headers: sent} = incoming
    const {pathname: path, searchParams} = new URL(url, 'http://127.0.0.1')
    const bytes = await buffer(incoming)
    const request = {method, url, path, query: Object.fromEntries(searchParams), headers: sent, bytes, text: `${bytes}`}
    requests.push(request)
    const {status = 200, headers, json, body = JSON.stringify(json)} = await answer(request)
    outgoing.writeHead(status, {...(json !== undefined && {'content-type': 'application/json'}), ...headers}).end(body)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return {url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests}
}

export interface Surroundings {
  items?: Item[]
  /** The fields of whatever credential the node asks for. */
  credential?: JsonObject
  host?: Partial<ExecutionHost>
  node?: Partial<WorkflowNode>
}

/** Runs one node in this process, and gives its first output or its error. */
export async function callOut(
  type: string,
  parameters: JsonObject,
  {items, credential = {}, ...more}: Surroundings = {},
) {
  const credentials = {get: async () => credential, update: (_node, _type, change) => change(credential)}
  const definition = workflow([node('Node', type, parameters, more.node)], ['Start > Node'])
  const result = await execute(definition, {items, host: {credentials, ...more.host}})
  return {error: result.error, items: result.items('Node'), json: result.json('Node')}
}

/** What the HTTP Request node makes of this answer. */
export async function answered(body: string | Buffer, type: string, more: object = {}, response: object = {}) {
  const {url} = await serve(() => ({body, headers: {'content-type': type, ...more}}))
  return callOut('httpRequest@4.2', {url: `${url}/a%20b.bin`, options: {response: {response}}})
}

/** The host of a worker whose execution has been taken from it. */
export const withoutClaim = {effects: effectLog({begin: () => Promise.reject(new Error('The claim is lost'))})}

export const fileItem = (content: string, fileName = 'a.txt'): Item => ({
  json: {},
  binary: {data: {data: Buffer.from(content).toString('base64'), mimeType: 'text/plain', fileName}},
})
