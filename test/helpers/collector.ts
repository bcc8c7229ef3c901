import {once} from 'node:events'
import {createServer, type IncomingHttpHeaders} from 'node:http'
import type {AddressInfo} from 'node:net'
import {buffer} from 'node:stream/consumers'
import {until} from './instance.js'

/** A protobuf message's values by field number. Numbers are those of OTLP's trace.proto and common.proto. */
function fieldsOf(bytes: Buffer = Buffer.alloc(0)) {
  const fields = Array.from({length: 20}, () => [])
  let at = 0
  const varint = () => {
    let value = 0
    for (let scale = 1; ; scale *= 128) {
      value += (bytes[at] & 127) * scale
      if (bytes[at++] < 128) return value
    }
  }
  const take = (length: number) => {
    at += length
    return bytes.subarray(at - length, at)
  }
  while (at < bytes.length) {
    const tag = varint()
    const read = {0: varint, 1: () => take(8), 2: () => take(varint()), 5: () => take(4)}[tag & 7]
    fields[tag >> 3].push(read())
  }
  return fields
}

function attributesOf(pairs: Buffer[]) {
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, [key], [value]] = fieldsOf(pair)
      const [, [text], [flag], [whole], [fraction]] = fieldsOf(value)
      return [`${key}`, text?.toString() ?? whole ?? fraction?.readDoubleLE() ?? Boolean(flag)]
    }),
  )
}

function spanOf(bytes: Buffer, resource: object) {
  const fields = fieldsOf(bytes)
  const [traceId, id, parentId] = [1, 2, 4].map((number) => fields[number][0]?.toString('hex'))
  const [start, end] = [7, 8].map((number) => Number(fields[number][0].readBigUInt64LE() / 1000n) / 1000)
  return {
    traceId,
    id,
    parentId,
    start,
    end,
    resource,
    state: fields[3][0]?.toString(),
    name: `${fields[5][0]}`,
    attributes: attributesOf(fields[9]),
    events: fields[11].map((event) => attributesOf(fieldsOf(event)[3])),
    links: fields[13].map((link) => attributesOf(fieldsOf(link)[4])),
    hasFailed: fieldsOf(fields[15][0])[3][0] === 2,
  }
}

function spansIn(body: Buffer) {
  return fieldsOf(body)[1].flatMap((group) => {
    const [, [resource], scopes] = fieldsOf(group)
    const attributes = attributesOf(fieldsOf(resource)[1])
    return scopes.flatMap((scope) => fieldsOf(scope)[2].map((span) => spanOf(span, attributes)))
  })
}

export type Span = ReturnType<typeof spanOf>

/** An OTLP collector on loopback. */
export async function startCollector() {
  const requests: {url: string; headers: IncomingHttpHeaders; body: Buffer}[] = []
  const server = createServer(async (request, response) => {
    requests.push({url: request.url, headers: request.headers, body: await buffer(request)})
    if (collector.status) response.writeHead(collector.status).end()
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const spans = (traceId?: string) =>
    requests.flatMap(({body}) => spansIn(body)).filter((span) => !traceId || span.traceId === traceId)
  const collector = {
    /** What it answers with. With 0 it never answers. */
    status: 200,
    env: {N8N_OTEL_ENABLED: 'true', N8N_OTEL_EXPORTER_OTLP_ENDPOINT: url},
    requests,
    spans,
    /** Waits until the trace has this many workflow spans, each of which comes after those of its nodes. */
    trace: (traceId: string, turns = 1) =>
      until(() => spans(traceId).filter(({name}) => name === 'workflow.execute').length >= turns && spans(traceId)),
    close: () => server.close().closeAllConnections(),
  }
  return collector
}

/** The spans under `parentId` as an indented outline: a node by its name, and a workflow by its mode and status. */
export function outline(spans: Span[], parentId?: string): string[] {
  return spans
    .filter((span) => span.parentId === parentId)
    .sort((a, b) => a.start - b.start)
    .flatMap(({id, attributes}) => [
      attributes['n8n.node.name'] ?? `${attributes['n8n.execution.mode']}: ${attributes['n8n.execution.status']}`,
      ...outline(spans, id).map((line) => `  ${line}`),
    ])
}
