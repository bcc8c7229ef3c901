import {randomUUID} from 'node:crypto'
import {createReadStream, createWriteStream} from 'node:fs'
import {mkdtemp, rm} from 'node:fs/promises'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {Readable} from 'node:stream'
import {pipeline} from 'node:stream/promises'
import qs from 'qs'
import {mediaTypeOf} from '../../support/headers.js'
import type {Peer} from '../call-channel.js'
import type {IncomingRequest, SubNodeServices, WebhookReport} from '../protocol.js'
import {prepareBinary} from './binary.js'
import type {Loose} from './classes.js'
import {baseFunctions} from './functions.js'
import type {NodeCall} from './node-call.js'
import {RecordedResponse} from './recorded-response.js'
import {Root} from './sub-nodes/root.js'
import {connectedData} from './sub-nodes/supply.js'

const LACKING = [
  'beginN8nOAuth2Flow',
  'completeN8nOAuth2Flow',
  'refreshN8nOAuth2Flow',
  'validateN8nOAuth2Token',
  'establishTriggerIdentity',
  'validateCookieAuth',
  'getWebhookResourceUrl',
  'logHitlResponse',
]

export function receiveWebhook(
  call: NodeCall,
  parent: Peer<SubNodeServices>,
  incoming: IncomingRequest,
): Promise<WebhookReport> {
  const root = new Root(call, parent)
  return root.run(async () => {
    const request = await expressRequest(call, incoming)
    const response = new RecordedResponse()
    const functions = {
      ...baseFunctions(call),
      ...call.lacking(...LACKING),
      getMode: () => 'webhook',
      getInputConnectionData: (kind: string) => connectedData(root, call, kind, 0),
      getBodyData: () => request.body,
      getHeaderData: () => incoming.headers,
      getParamsData: () => incoming.params,
      getQueryData: () => incoming.query,
      getRequestObject: () => request,
      getResponseObject: () => response,
      getWebhookName: () => incoming.webhook,
      isChatSessionTest: () => false,
      checkTriggerCredentialStatus: async () => undefined,
      nodeHelpers: {
        copyBinaryFile: (path: string, name: string, type?: string) =>
          prepareBinary(call, createReadStream(path), name, type),
      },
    }
    const method = call.instance.webhook ?? (() => call.refuse('a webhook without a webhook method'))
    const {workflowData, webhookResponse, noWebhookResponse} = (await call.invoke(method, functions)) ?? {}
    const isAnswered = noWebhookResponse || response.headersSent
    return {
      ...call.report(workflowData),
      response: isAnswered ? await response.result(call.files) : undefined,
      answer: webhookResponse === undefined ? undefined : JSON.parse(JSON.stringify(webhookResponse)),
    }
  })
}

/** As much of Express's request as nodes use, with the raw body that n8n adds for checking signatures. */
async function expressRequest(call: NodeCall, incoming: IncomingRequest): Promise<{readonly body: unknown}> {
  const {method, headers, params, query, ip, body} = incoming
  const rawBody = body.raw ? await call.files.read(body.raw) : Buffer.alloc(0)
  const {pathname, hostname, protocol} = new URL(incoming.url)
  const url = pathname + qs.stringify(query, {addQueryPrefix: true})
  const header = (name: string): unknown => headers[name.toLowerCase()]
  const contentType = headers['content-type'] && mediaTypeOf(headers['content-type'])
  const isMultipart = contentType === 'multipart/form-data'
  return Object.assign(Readable.from([rawBody], {objectMode: false}), {
    method,
    headers,
    params,
    query,
    ip,
    ips: [],
    hostname,
    contentType,
    rawBody,
    header,
    get: header,
    url,
    originalUrl: url,
    path: pathname,
    protocol: protocol.slice(0, -1),
    readRawBody: async () => {},
    body: isMultipart ? {data: body.json ?? {}, files: await uploadsOf(call, incoming)} : (body.json ?? {}),
  })
}

/** Nodes expect the files of a form on disk. */
async function uploadsOf(call: NodeCall, {body}: IncomingRequest): Promise<Loose> {
  const folder = await mkdtemp(join(tmpdir(), 'baton-upload-'))
  call.cleanups.push(() => rm(folder, {recursive: true, force: true}))
  const uploads = new Map<string, object[]>()
  for (const {field, binary} of body.files) {
    const newFilename = randomUUID()
    const filepath = join(folder, newFilename)
    await pipeline(call.files.stream(binary), createWriteStream(filepath))
    const upload = {
      filepath,
      newFilename,
      originalFilename: binary.fileName,
      mimetype: binary.mimeType,
      size: binary.bytes,
    }
    uploads.set(field, [...(uploads.get(field) ?? []), upload])
  }
  return Object.fromEntries([...uploads].map(([field, files]) => [field, files.length > 1 ? files : files[0]]))
}
