import {text} from 'node:stream/consumers'
import type {Settings} from '../../config/settings.js'
import type {RunExecutionData} from '../../engine/run-object.js'
import type {ExecutionList, ListedExecution} from '../../http/api/execution-list.js'
import type {ExecutionRecord} from '../../http/api/execution-record.js'
import type {StatusRecord} from '../../http/api/instance.js'
import type {LossReport} from '../../http/api/losses.js'
import type {Relatives, WorkflowSummary} from '../../http/api/operator.js'
import type {Page} from '../../http/api/paging.js'
import {refusalOf} from '../../http/refusals.js'
import type {Status} from '../../store/execution-row.js'
import {BatonError} from '../../support/errors.js'
import type {WorkflowDefinition} from '../../workflow/definition.js'
import {type ApiRequest, type Connection, openConnection, tooLarge} from './connection.js'

const PAGE = 250
/** An execution with its data. */
export type Execution = Omit<ExecutionRecord, 'data' | 'workflowData'> & {
  data: RunExecutionData
  workflowData: WorkflowDefinition & {id: string}
}

type Query = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>

/** Which executions are meant. Its times are instants, and its `data` are each `KEY=VALUE`. */
export interface ExecutionQuery {
  readonly statuses: readonly Status[]
  readonly workflowId?: string
  readonly since?: string
  readonly until?: string
  readonly search?: string
  readonly data?: readonly string[]
  readonly unresolved?: boolean
}

/** A path in which each value is one segment, whatever it holds. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({raw: parts}, ...values.map(encodeURIComponent))
}

/** The public API, as commands call it. A refusal arrives as the `BatonError` that the server threw. */
export class ApiClient {
  constructor(
    private readonly connection: Connection,
    private readonly prefix: string,
  ) {}

  static async open(settings: Settings, {create = false} = {}): Promise<ApiClient> {
    return new ApiClient(await openConnection(settings, {create}), `/${settings.http.paths.api}/v1`)
  }

  /** Not set when no server is running, and so nothing that is queued will start. */
  get url(): string | undefined {
    return this.connection.url
  }

  get<T>(route: string, query: Query = {}): Promise<T> {
    const fields = Object.entries(query).flatMap(([name, value]) =>
      [value ?? []].flat().map((each) => path`${name}=${`${each}`}`),
    )
    return this.call('GET', fields.length ? `${route}?${fields.join('&')}` : route)
  }

  post<T>(route: string, body: unknown = {}): Promise<T> {
    return this.call('POST', route, body)
  }

  async call<T>(method: ApiRequest['method'], route: string, body?: unknown): Promise<T> {
    const answer = await text(await this.stream(method, route, {body}))
    try {
      return JSON.parse(answer || 'null')
    } catch (cause) {
      throw new BatonError('failed', 'not-baton', `The server at ${this.url} does not answer with JSON.`, {cause})
    }
  }

  /** The body of an answer, as it arrives. */
  async stream(
    method: ApiRequest['method'],
    route: string,
    {body, headers}: {body?: unknown; headers?: Record<string, string>} = {},
  ): Promise<AsyncIterable<Buffer>> {
    const response = await this.connection.send({
      method,
      path: this.prefix + route,
      headers: {...headers, ...(body !== undefined && {'content-type': 'application/json'})},
      body: JSON.stringify(body),
    })
    if (response.status < 300) return response.body
    throw this.refusal(response.status, await text(response.body))
  }

  /** The records of a paged list, up to `limit`. */
  async list<T>(route: string, query: Query = {}, limit = Number.POSITIVE_INFINITY): Promise<T[]> {
    const records: T[] = []
    for (let cursor: string | undefined; records.length < limit; ) {
      const page = await this.get<Page<T>>(route, {...query, cursor, limit: Math.min(PAGE, limit - records.length)})
      records.push(...page.data)
      if (!page.nextCursor) break
      cursor = page.nextCursor
    }
    return records
  }

  /** An execution without its data. */
  record(id: string): Promise<ExecutionRecord> {
    return this.get(path`/executions/${id}`)
  }

  execution(id: string): Promise<Execution> {
    return this.get(path`/executions/${id}`, {includeData: true})
  }

  /** Newest first. */
  executions({statuses, ...filter}: ExecutionQuery, limit: number): Promise<ListedExecution[]> {
    return this.list('/executions', {...filter, status: statuses.join()}, limit)
  }

  /** Newest first, as they are found. The first page has the total, where that is known. */
  async *executionPages({statuses, ...filter}: ExecutionQuery, limit: number): AsyncGenerator<ExecutionList> {
    for (let [left, cursor]: [number, string?] = [limit]; left > 0; ) {
      const paging = {cursor, limit: Math.min(PAGE, left), includeTotal: !cursor}
      const page: ExecutionList = await this.get('/executions', {...filter, ...paging, status: statuses.join()})
      yield page
      if (!page.nextCursor) return
      left -= page.data.length
      cursor = page.nextCursor
    }
  }

  relatives(id: string): Promise<Relatives> {
    return this.get(path`/executions/${id}/surroundings`)
  }

  losses(id: string): Promise<LossReport> {
    return this.get(path`/executions/${id}/losses`)
  }

  workflows(): Promise<WorkflowSummary[]> {
    return this.get('/workflow-summaries')
  }

  status(): Promise<StatusRecord> {
    return this.get('/status')
  }

  close(): Promise<void> {
    return this.connection.close()
  }

  private refusal(status: number, answer: string): BatonError {
    const {code, message} = parseRefusal(answer)
    if (code && message) return new BatonError(refusalOf(status), code, message)
    const server = this.url ? `The server at ${this.url}` : 'The API'
    if (status === 413) return tooLarge(`${server} refused the request`)
    if (status === 401)
      return new BatonError('usage', 'wrong-api-key', `${server} refuses the API key; set BATON_API_KEY.`)
    if (status === 404)
      return new BatonError('usage', 'no-api', `${server} does not serve baton's API under ${this.prefix}.`)
    const refusal = status === 502 || status === 504 ? 'unavailable' : refusalOf(status)
    return new BatonError(refusal, `http-${status}`, `${server} answered ${status}${message ? `: ${message}` : ''}.`)
  }
}

/** A proxy in between may answer with anything. */
function parseRefusal(answer: string): {code?: string; message?: string} {
  try {
    return {...JSON.parse(answer)}
  } catch {
    return {}
  }
}
