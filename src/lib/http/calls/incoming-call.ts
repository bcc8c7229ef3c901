import type {IncomingHttpHeaders, IncomingMessage} from 'node:http'
import type {PlannedNode, WorkflowPlan} from '../../engine/plan.js'
import type {Call, CallContext, EarlierCall, Receipt, RequestBody} from '../../engine/trigger.js'
import type {Earlier} from '../../runtime/data/stored-runs/tasks.js'
import type {Services} from '../../runtime/services.js'
import {TriggerNode} from '../../runtime/triggers/trigger-node.js'
import type {Version} from '../../runtime/workflows/versions.js'
import type {JsonObject} from '../../support/json.js'
import {readBody} from './body.js'
import {parseQuery} from './query-string.js'
import {Receipts} from './receipts.js'

/** A request as nodes see it. It may be routed more than once, so it keeps the body that it has read. */
export class IncomingCall implements Call {
  readonly method: string
  readonly headers: IncomingHttpHeaders
  readonly query: JsonObject
  url = ''
  params: Record<string, string> = {}
  private reading: Promise<RequestBody> | undefined

  constructor(
    private readonly request: IncomingMessage,
    readonly search: string,
    private readonly services: Services,
  ) {
    this.method = request.method ?? 'GET'
    this.headers = request.headers
    this.query = search ? parseQuery(search) : {}
  }

  /** Each trusted proxy has added the address that it was called from; what lies before those is the caller's word. */
  get ip(): string {
    const forwarded = `${this.headers['x-forwarded-for'] ?? ''}`.split(',').filter(Boolean)
    const chain = [...forwarded, this.request.socket.remoteAddress ?? '']
    const ip = chain[Math.max(0, chain.length - 1 - this.services.settings.http.proxyHops)] ?? ''
    return ip.trim().replace(/^::ffff:(?=\d+\.)/, '')
  }

  get isAwaited(): boolean {
    return !this.request.socket.destroyed
  }

  body({raw}: {readonly raw?: 'also' | 'only'} = {}): Promise<RequestBody> {
    this.reading ??= readBody(this.request, raw, this.services.settings.http, this.services.files)
    return this.reading
  }
}

/** What a node is given to make sense of a call. */
export class CalledNode extends TriggerNode implements CallContext {
  readonly plan: WorkflowPlan
  readonly settings: CallContext['settings']
  readonly pause: number | undefined
  readonly receipts: Receipts

  constructor(
    readonly call: IncomingCall,
    planned: PlannedNode,
    version: Version,
    services: Services,
    waiting?: {readonly earlier: Earlier; readonly epoch: number},
  ) {
    super(planned, version, services, waiting?.earlier)
    this.plan = version.plan
    this.settings = services.settings.http
    this.pause = waiting?.epoch
    this.receipts = waiting
      ? Receipts.ofExecution(waiting.earlier.executionId, services)
      : new Receipts(version.workflowId, services)
  }

  recall(receipt: Receipt): Promise<EarlierCall | undefined> {
    return this.receipts.recall(receipt, this.call)
  }
}
