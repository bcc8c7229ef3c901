import get from 'lodash-es/get.js'
import merge from 'lodash-es/merge.js'
import set from 'lodash-es/set.js'
import {isJsonObject, type JsonObject} from '../../../support/json.js'
import type {Item} from '../../../workflow/items.js'
import {type Choice, choicesOf, fieldsOf, groupsOf, type Property} from '../../description.js'
import {isDisplayed, lookupIn} from '../../display.js'
import type {Functions, Loose, RequestOptions} from '../classes.js'
import type {NodeCall} from '../node-call.js'
import {readParameter} from '../parameters.js'

export type PreSend = (this: Functions, options: RequestOptions) => Promise<RequestOptions>

export type PostReceive =
  | ((this: Functions, items: Item[], response: Loose) => Promise<Item[]>)
  | {readonly type: string; readonly enabled?: boolean | string; readonly properties: Loose}

export type Pagination =
  | ((this: Functions, plan: RequestPlan) => Promise<Item[]>)
  | {readonly type: 'generic'; readonly properties: {readonly continue: boolean | string; readonly request: Loose}}
  | {readonly type: 'offset'; readonly properties: Offsets}

export interface Offsets {
  readonly type: 'body' | 'query'
  readonly limitParameter: string
  readonly offsetParameter: string
  readonly pageSize: number
  readonly rootProperty?: string
}

/** n8n's `ResultOptions`: what one item's rules add up to. A node's own pagination is given it, and changes it. */
export interface RequestPlan {
  options: RequestOptions
  preSend: PreSend[]
  postReceive: {readonly data: {readonly parameterValue: unknown}; readonly actions: readonly PostReceive[]}[]
  requestOperations: {pagination?: Pagination}
  paginate?: unknown
  maxResults?: unknown
}

interface Routing {
  readonly request?: Loose
  readonly operations?: RequestPlan['requestOperations']
  readonly output?: {readonly maxResults?: unknown; readonly postReceive?: readonly PostReceive[]}
  readonly send?: {
    readonly type?: 'body' | 'query'
    readonly property?: string
    readonly propertyInDotNotation?: boolean
    readonly value?: unknown
    readonly paginate?: unknown
    readonly preSend?: readonly PreSend[]
  }
}

/** Walks a declarative node's displayed parameters for one item, and gathers what their rules ask for. */
export class Planner {
  private readonly plan: RequestPlan

  constructor(
    private readonly call: NodeCall,
    private readonly itemIndex: number,
    private readonly roots: Loose,
  ) {
    const {requestDefaults = {}, requestOperations} = call.instance.description
    this.plan = {
      options: {qs: {}, body: {}, headers: {}, ...this.evaluate<Loose>(requestDefaults, {})},
      requestOperations: {...(requestOperations as RequestPlan['requestOperations'])},
      preSend: [],
      postReceive: [],
    }
  }

  build(): RequestPlan {
    this.visitAll(this.call.instance.description.properties, '', {})
    return this.plan
  }

  private visitAll(properties: readonly Property[], path: string, roots: Loose): void {
    for (const property of properties) if (this.isShown(property, path)) this.visit(property, path, roots)
  }

  private isShown(one: Property | Choice, path: string): boolean {
    const top = this.call.facts.node.parameters
    const siblings: unknown = path ? get(top, path.slice(0, -1)) : top
    return isDisplayed(one, lookupIn(isJsonObject(siblings) ? siblings : {}, top), this.call.subject)
  }

  /** `path` is empty, or ends with a dot. */
  private visit(property: Property, path: string, roots: Loose): void {
    const name = path + property.name
    const extractValue = property.type === 'resourceLocator' || property.extractValue !== undefined
    const read = (at = name): unknown => readParameter(this.call, at, this.itemIndex, '', {extractValue})
    if (property.routing) this.apply(property.routing, read(), roots)
    if (property.type === 'options') {
      const chosen = choicesOf(property).find(
        (choice) => choice.routing && choice.value === read() && this.isShown(choice, path),
      )
      if (chosen) this.apply(chosen.routing as Routing, chosen.value, roots)
    } else if (property.type === 'collection') {
      const given = read() as JsonObject
      const added = fieldsOf(property).filter((field) => given?.[field.name] !== undefined)
      this.visitAll(added, `${name}.`, {...roots, $parent: given})
    } else if (property.type === 'fixedCollection') {
      for (const group of groupsOf(property)) {
        const entries = read(`${name}.${group.name}`)
        for (const [$index, $parent] of (entries ? [entries].flat() : []).entries()) {
          const place = `${name}.${group.name}${Array.isArray(entries) ? `[${$index}]` : ''}.`
          this.visitAll(group.values, place, {...roots, $index, $parent})
        }
      }
    }
  }

  private apply({request, operations, send, output}: Routing, $value: unknown, outer: Loose): void {
    const {plan} = this
    const roots = {...outer, $value}
    Object.assign(plan.requestOperations, operations)
    if (request) merge(plan.options, this.evaluate(request, roots))
    if (send?.property) {
      const name = this.evaluate<string>(send.property, roots)
      const value = send.value ? this.evaluate(send.value, roots) : $value
      const fields = set({}, send.propertyInDotNotation === false ? [name] : name, value)
      merge(plan.options, {[send.type === 'body' ? 'body' : 'qs']: fields})
    }
    if (send?.paginate !== undefined) plan.paginate = this.evaluate(send.paginate, roots)
    plan.preSend.push(...(send?.preSend ?? []))
    if (output?.maxResults !== undefined) plan.maxResults = this.evaluate(output.maxResults, roots)
    const actions = output?.postReceive?.filter(
      (action) => typeof action === 'function' || action.enabled === undefined || this.evaluate(action.enabled, roots),
    )
    if (actions?.length) plan.postReceive.push({data: {parameterValue: $value}, actions})
  }

  private evaluate<T = unknown>(rule: unknown, roots: Loose): T {
    return this.call.expressions.ofRule(rule, {...this.roots, ...roots}, this.itemIndex)
  }
}
