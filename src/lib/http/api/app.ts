import {Readable} from 'node:stream'
import Fastify, {type FastifyError, type FastifyInstance, type FastifyReply, type FastifyRequest} from 'fastify'
import {z} from 'zod'
import {JSON_TYPE} from '../../engine/responses.js'
import {BatonError, messageOf} from '../../support/errors.js'
import {isDeeperThan, type Json} from '../../support/json.js'
import {validate} from '../../support/validate.js'
import {MAX_BODY_DEPTH} from '../calls/body-formats.js'
import {EventStream} from '../event-stream.js'
import {HttpError, RETRY_AFTER, statusOf} from '../refusals.js'
import {accessOf, keyCheck} from './access.js'
import {chatRoutes} from './chat.js'
import {clusterInfo, clusterRoutes} from './cluster.js'
import {credentialSetupRoutes} from './credential-setup.js'
import {credentialRoutes} from './credentials.js'
import {deployRoutes} from './deploys.js'
import {eventRoutes} from './events.js'
import {executionRoutes} from './executions.js'
import {instanceRoutes} from './instance.js'
import {keyRoutes} from './keys.js'
import {piecesWithoutSignatures, withoutSignatures} from './link-masking.js'
import {lossRoutes} from './losses.js'
import {operatorRoutes} from './operator.js'
import type {ApiParts} from './parts.js'
import {policyRoutes} from './policies.js'
import {retryRoutes} from './retries.js'
import {type KeyHolder, type Route, Streamed, urlOf} from './route.js'
import {statsRoutes} from './stats.js'
import {tableRowRoutes} from './table-rows.js'
import {tableRoutes} from './tables.js'
import {tagRoutes} from './tags.js'
import {transferRoutes} from './transfer.js'
import {variableRoutes} from './variables.js'
import {workflowRoutes} from './workflows.js'

const ROUTES: readonly Route[] = [
  ...workflowRoutes,
  ...policyRoutes,
  ...deployRoutes,
  ...executionRoutes,
  ...statsRoutes,
  ...eventRoutes,
  ...chatRoutes,
  ...lossRoutes,
  ...retryRoutes,
  ...credentialRoutes,
  ...credentialSetupRoutes,
  ...keyRoutes,
  ...variableRoutes,
  ...tagRoutes,
  ...tableRoutes,
  ...tableRowRoutes,
  ...clusterRoutes,
  ...instanceRoutes,
  ...operatorRoutes,
  ...transferRoutes,
]

const NO_QUERY = z.strictObject({})

function noCompiler(): never {
  throw new Error('A route may give Fastify no schema')
}

/** The public API. It does not listen: a server hands it requests, and so does a command that has no server to call. */
export async function createApi(parts: ApiParts, apiKey: string): Promise<FastifyInstance> {
  const {http} = parts.settings
  const prefix = `/${http.paths.api}/v1`
  const app = Fastify({
    bodyLimit: Math.ceil(http.maxBodyBytes),
    // Routes check their requests with zod. Left to itself, Fastify would load two schema compilers that none uses.
    schemaController: {compilersFactory: {buildValidator: () => noCompiler, buildSerializer: () => noCompiler}},
    routerOptions: {ignoreTrailingSlash: true, maxParamLength: 1000},
  })
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('*', {parseAs: 'buffer'}, async (_request: FastifyRequest, bytes: Buffer) =>
    parseBody(bytes),
  )
  app.setNotFoundHandler((_request, reply) => reply.code(404).send({message: 'not found'}))
  app.setErrorHandler((error: FastifyError, _request, reply) => sendError(error, reply, parts))

  const callerOf = keyCheck(apiKey, parts.apiKeys)
  app.decorateRequest('caller')
  for (const route of http.apiEnabled ? ROUTES : []) {
    app.route({
      method: route.method,
      url: prefix + urlOf(route),
      // Before the body is read.
      onRequest: async (request) => request.setDecorator('caller', await callerOf(request.headers, accessOf(route))),
      bodyLimit: route.maxBodyBytes,
      handler: (request, reply) => handle(route, request, reply, parts),
    })
  }
  if (http.apiEnabled) {
    let document: Promise<object> | undefined
    app.get(`${prefix}/openapi.json`, () => {
      // Imported late, so that no command pays for the libraries that write it.
      document ??= import('./openapi.js').then(({openApiDocument}) => openApiDocument(ROUTES, prefix))
      return document
    })
  }
  app.get('/cluster-info', ({headers}) => callerOf(headers, 'read').then(() => clusterInfo(parts)))
  return app.ready().then(() => app)
}

async function handle(
  route: Route,
  request: FastifyRequest,
  reply: FastifyReply,
  parts: ApiParts,
): Promise<FastifyReply> {
  const caller = request.getDecorator<KeyHolder>('caller')
  const handled = route.handle(
    {
      params: request.params,
      query: validate(route.query ?? NO_QUERY, request.query, 'request/query'),
      body: route.body && validate(route.body, request.body ?? {}, 'request/body'),
      caller,
      headers: request.headers,
      openEvents: () => new EventStream(reply.hijack().raw, parts.draining),
      get signal(): AbortSignal {
        const hangUp = new AbortController()
        reply.raw.once('close', () => hangUp.abort())
        return hangUp.signal
      },
    },
    parts,
  )
  if (accessOf(route) === 'change') logChange(handled, request, caller, parts)
  const result = await handled
  if (result instanceof Streamed) {
    const pieces = caller.isReadOnly ? piecesWithoutSignatures(result.pieces) : result.pieces
    return reply.type(JSON_TYPE).send(Readable.from(pieces, {objectMode: false}))
  }
  if (reply.sent) return reply
  reply.code(route.status ?? 200)
  if (!caller.isReadOnly || result === undefined) return reply.send(result)
  return reply.type(JSON_TYPE).send(withoutSignatures(JSON.stringify(result)))
}

/** A request that was refused has changed nothing, but one that broke off may have. */
function logChange(handled: Promise<unknown>, {method, url}: FastifyRequest, {name}: KeyHolder, {log}: ApiParts): void {
  const note = (outcome: string): void => log.info(`${method} ${url} ${outcome}`, {key: name})
  handled.then(
    () => note('was done'),
    (error) => (statusOf(error) ?? 500) >= 500 && note('broke off'),
  )
}

function parseBody(bytes: Buffer): Json | undefined {
  let body: Json | undefined
  try {
    body = bytes.length > 0 ? JSON.parse(new TextDecoder().decode(bytes)) : undefined
  } catch (error) {
    throw new HttpError(400, `The body is not JSON: ${messageOf(error)}`)
  }
  if (isDeeperThan(body, MAX_BODY_DEPTH))
    throw new HttpError(400, `The body is nested more than ${MAX_BODY_DEPTH} levels deep.`)
  return body
}

function sendError(error: FastifyError, reply: FastifyReply, {log}: ApiParts): FastifyReply {
  const status = statusOf(error) ?? (error.statusCode && error.statusCode < 500 ? error.statusCode : undefined)
  if (!status) {
    if (error.name !== 'AbortError') log.error(`An API call failed: ${error.message}`, {stack: error.stack})
    return reply.code(500).send({message: 'Internal server error'})
  }
  if (status === 503) reply.headers(RETRY_AFTER)
  return reply.code(status).send({message: error.message, code: error instanceof BatonError ? error.code : undefined})
}
