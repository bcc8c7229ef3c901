import get from 'lodash-es/get.js'
import type {JsonObject} from '../../../support/json.js'
import type {BinaryData, Item} from '../../../workflow/items.js'
import {fileOf, prepareBinary} from '../binary.js'
import type {Functions, Loose} from '../classes.js'
import type {BaseFunctions} from '../functions.js'
import type {NodeCall} from '../node-call.js'
import {type ReadOptions, readParameter} from '../parameters.js'
import {asApiError, sendAuthenticated} from '../requests/helpers.js'
import {send} from '../requests/send.js'
import type {Offsets, PostReceive, RequestPlan} from './rules.js'

const asItems = (content: unknown): Item[] => [content].flat().map((json) => ({json: json as JsonObject}))

/** The requests that a declarative node makes for one item, and the items that come of them. */
export class ItemRequest {
  private readonly functions: Functions
  private lastResponse: Loose = {}

  constructor(
    private readonly call: NodeCall,
    private readonly itemIndex: number,
    private readonly roots: Loose,
    private readonly credentialType: string | undefined,
    forAllItems: BaseFunctions,
  ) {
    // n8n's `IExecutePaginationFunctions`, whose methods are about this item alone.
    this.functions = {
      ...forAllItems,
      getItemIndex: () => itemIndex,
      getInputData: (input = 0) => call.facts.inputs[input]?.[itemIndex] ?? {json: {}},
      getNodeParameter: (name: string, fallback?: unknown, options?: ReadOptions) =>
        readParameter(call, name, itemIndex, fallback, options),
      evaluateExpression: (text: string, index = itemIndex) => call.expressions.ofAuthor(`=${text}`, index),
      makeRoutingRequest: (plan: RequestPlan) => this.page(plan),
      helpers: {
        ...forAllItems.helpers,
        assertBinaryData: (field: string | BinaryData, input?: number) => fileOf(call, itemIndex, field, input),
        getBinaryDataBuffer: async (field: string | BinaryData, input?: number) =>
          call.files.read(fileOf(call, itemIndex, field, input)),
      },
    }
  }

  async run(plan: RequestPlan): Promise<Item[]> {
    for (const change of plan.preSend) plan.options = await change.call(this.functions, plan.options)
    const items = await this.allPages(plan)
    return plan.maxResults ? items.slice(0, Number(plan.maxResults)) : items
  }

  private async allPages(plan: RequestPlan): Promise<Item[]> {
    const pagination = plan.paginate ? plan.requestOperations.pagination : undefined
    if (!pagination) return this.page(plan)
    if (typeof pagination === 'function') return pagination.call(this.functions, plan)
    if (pagination.type === 'offset') return this.pagesByOffset(plan, pagination.properties)
    const pages: Item[][] = []
    const roots = (): Loose => ({$request: plan.options, $response: this.lastResponse})
    do {
      const changes = this.evaluate<Loose>(pagination.properties.request, roots())
      pages.push(await this.page({...plan, options: {...plan.options, ...changes}}))
    } while (this.evaluate(pagination.properties.continue, roots()))
    return pages.flat()
  }

  private async pagesByOffset(plan: RequestPlan, offsets: Offsets): Promise<Item[]> {
    const {type, limitParameter, offsetParameter, pageSize, rootProperty} = offsets
    const part = type === 'body' ? 'body' : 'qs'
    const pages: Item[][] = []
    do {
      const window = {[limitParameter]: pageSize, [offsetParameter]: pages.length * pageSize}
      const page = await this.page({
        ...plan,
        options: {...plan.options, [part]: {...(plan.options[part] as Loose), ...window}},
      })
      const listed = rootProperty ? get(page[0]?.json, rootProperty) : page
      if (listed === undefined) throw this.call.failure(`The answer has no "${rootProperty}" to page through`)
      pages.push(rootProperty ? asItems(listed) : page)
    } while (pages.at(-1)?.length === pageSize)
    return pages.flat()
  }

  private async page({options, postReceive}: RequestPlan): Promise<Item[]> {
    const {call, credentialType} = this
    const request = {...options, returnFullResponse: true}
    const sent = credentialType
      ? sendAuthenticated(call, 'current', credentialType, request)
      : send(call, 'current', request)
    const response = (await sent.catch((error) => Promise.reject(asApiError(call, error)))) as Loose
    this.lastResponse = response
    if (postReceive.length === 0) return asItems(response.body)
    let items: Item[] = [{json: response.body as JsonObject}]
    for (const {data, actions} of postReceive) {
      for (const action of actions) items = await this.shape(action, items, response, data.parameterValue)
    }
    return items
  }

  private async shape(action: PostReceive, items: Item[], $response: Loose, $value: unknown): Promise<Item[]> {
    if (typeof action === 'function') return action.call(this.functions, items, $response)
    const {properties} = action
    const evaluate = <T>(rule: unknown, item?: Item): T =>
      this.evaluate(rule, {$response, $value, $responseItem: item?.json})
    switch (action.type) {
      case 'rootProperty':
        return items.flatMap(({json}) => asItems(get(json, `${properties.property}`)))
      case 'filter':
        return items.filter((item) => evaluate(properties.pass, item))
      case 'limit':
        return items.slice(0, Number.parseInt(evaluate(properties.maxResults), 10))
      case 'set':
        return [{json: evaluate(properties.value)}]
      case 'setKeyValue':
        return items.map((item) => ({json: evaluate(properties, item)}))
      case 'sort': {
        const keyOf = ({json}: Item): string => `${json[`${properties.key}`] ?? ''}`
        return items.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b)))
      }
      case 'binaryData': {
        const binary = {
          [evaluate<string>(properties.destinationProperty)]: await prepareBinary(this.call, $response.body as Buffer),
        }
        return items.map(({json}) => ({json: typeof json === 'string' || Buffer.isBuffer(json) ? {} : json, binary}))
      }
      default:
        return this.call.refuse(`the step "${action.type}" on an answer`)
    }
  }

  private evaluate<T = unknown>(rule: unknown, roots: Loose): T {
    return this.call.expressions.ofRule(rule, {...this.roots, ...roots}, this.itemIndex)
  }
}
