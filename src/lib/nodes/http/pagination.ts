import {setTimeout as sleep} from 'node:timers/promises'
import {isDeepStrictEqual} from 'node:util'
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {Call} from '../../outbound/call.js'
import {parseUrl} from '../../outbound/client.js'
import {jsonOrText} from '../../outbound/helper-results.js'
import {asText, type Body, withFields} from '../../outbound/payloads.js'
import type {Json, JsonObject} from '../../support/json.js'
import {anything, flag, listOf, text} from '../shared/parameters.js'
import type {Answer} from './reading.js'

/** A service that ignores the page parameter would otherwise be asked for ever. */
const MAX_IDENTICAL_PAGES = 5

/** The parameters that see `$response`, and so are evaluated once a page. */
export const PER_PAGE = ['nextURL', 'parameters', 'completeExpression'].map(
  (name) => `options.pagination.pagination.${name}`,
)

export const pagination = z.object({
  paginationMode: z
    .enum(['off', 'updateAParameterInEachRequest', 'responseContainsNextURL'])
    .default('updateAParameterInEachRequest'),
  nextURL: text(),
  parameters: z
    .object({
      parameters: listOf({type: z.enum(['body', 'headers', 'qs']).default('qs'), name: text(), value: anything()}),
    })
    .prefault({}),
  paginationCompleteWhen: z.enum(['responseIsEmpty', 'receiveSpecificStatusCodes', 'other']).default('responseIsEmpty'),
  statusCodesWhenComplete: text(),
  completeExpression: text(),
  limitPagesFetched: flag(false),
  maxRequests: z.coerce.number().default(100),
  requestInterval: z.coerce.number().default(0),
})

type Rules = z.output<typeof pagination>
type Evaluate = (expression: unknown) => Promise<unknown>

export interface Pager {
  /** `tolerated` are statuses that end the pages rather than fail the node. */
  fetch(call: Call, tolerated: readonly number[]): Promise<Answer>
  evaluate(expression: string, extras: JsonObject): Promise<unknown>
  readonly signal: AbortSignal
  /** Whether the author asked for text. The rules still see such a page as JSON, if it is. */
  readonly readsText: boolean
}

export async function paginate(base: Call, rules: Rules, pager: Pager): Promise<Answer[]> {
  const isByStatus = rules.paginationCompleteWhen === 'receiveSpecificStatusCodes'
  const finalStatuses = isByStatus ? rules.statusCodesWhenComplete.split(',').map(Number) : []
  const pages: Answer[] = []
  let call = base
  let $response: JsonObject = {}
  const evaluate: Evaluate = async (expression) => {
    if (typeof expression !== 'string') return expression
    return pager.evaluate(expression, {$pageCount: pages.length, $request: shown(call), $response})
  }
  for (;;) {
    const next = await nextCall(base, rules, pages.length, evaluate)
    if (!next) return pages
    call = next
    if (pages.length > 0 && rules.requestInterval > 0)
      await sleep(rules.requestInterval, undefined, {signal: pager.signal})
    const page = await pager.fetch(call, finalStatuses)
    pages.push(page)
    const body = pager.readsText && typeof page.body === 'string' ? (jsonOrText(page.body) as Json) : page.body
    $response = {body, ...page.meta}
    if (rules.limitPagesFetched && pages.length >= rules.maxRequests) return pages
    const isEmpty = !page.file?.bytes && (page.isBlank || (Array.isArray(body) ? body.length === 0 : !body))
    if (
      rules.paginationCompleteWhen === 'responseIsEmpty'
        ? isEmpty
        : isByStatus
          ? finalStatuses.includes(page.meta.statusCode)
          : await evaluate(rules.completeExpression)
    ) {
      return pages
    }
    assertProgress(pages)
  }
}

function shown({url, method, headers, query, body}: Call): JsonObject {
  const fields = body?.kind === 'json' || body?.kind === 'form' ? body.value : undefined
  return {url: url.href, uri: url.href, method, headers, qs: query as JsonObject, body: fields as Json}
}

async function nextCall(base: Call, rules: Rules, page: number, evaluate: Evaluate): Promise<Call | undefined> {
  if (rules.paginationMode === 'responseContainsNextURL') {
    if (page === 0) return base
    const next = await evaluate(rules.nextURL)
    if (!next) return undefined
    const url = parseUrl(asText(next))
    const query = Object.fromEntries(Object.entries(base.query).filter(([name]) => !url.searchParams.has(name)))
    return {...base, url, query}
  }
  const added: Record<'qs' | 'headers' | 'body', [string, unknown][]> = {qs: [], headers: [], body: []}
  for (const {type, name, value} of rules.parameters.parameters) {
    const field: [string, unknown] = [asText(await evaluate(name)), await evaluate(value)]
    if (field[0] && field[1] !== undefined) added[type].push(field)
  }
  // The first page has no cursor yet, but the service expects a body all the same.
  const emptyBody: Body | undefined = rules.parameters.parameters.some(({type}) => type === 'body')
    ? {kind: 'json', value: {}}
    : undefined
  return {
    ...base,
    query: {...base.query, ...Object.fromEntries(added.qs)},
    headers: {...base.headers, ...Object.fromEntries(added.headers.map(([name, value]) => [name, asText(value)]))},
    body: withFields(base.body ?? emptyBody, Object.fromEntries(added.body)),
  }
}

function assertProgress(pages: readonly Answer[]): void {
  const latest = pages.slice(-MAX_IDENTICAL_PAGES).map(({body, file}) => body ?? file?.id ?? file?.data)
  if (latest.length === MAX_IDENTICAL_PAGES && latest.every((body) => isDeepStrictEqual(body, latest[0]))) {
    throw new NodeOperationError(
      `The response was identical ${MAX_IDENTICAL_PAGES} times, so the requests were stopped`,
      {
        parameter: 'options.pagination',
      },
    )
  }
}
