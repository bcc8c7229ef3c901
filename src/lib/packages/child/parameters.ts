import get from 'lodash-es/get.js'
import toPath from 'lodash-es/toPath.js'
import {DateTime} from 'luxon'
import {copyJson, isJsonObject, type JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {RunError} from '../../workflow/items.js'
import {type Extractor, fieldsOf, groupsOf, type Property} from '../description.js'
import {isDisplayed, lookupIn} from '../display.js'
import type {Loose} from './classes.js'
import {convertToType, validate} from './conversions.js'
import type {NodeCall} from './node-call.js'

export interface ReadOptions {
  readonly extractValue?: boolean
  readonly rawExpressions?: boolean
  readonly skipValidation?: boolean
  readonly ensureType?: string
}

/** `getNodeParameter`. Each read gives a copy, as nodes change what they are given. */
export function readParameter(
  call: NodeCall,
  name: string,
  itemIndex = 0,
  fallback?: unknown,
  options: ReadOptions = {},
): unknown {
  const {node, parameters} = call.facts
  const written: unknown = get(node.parameters, name)
  if (written === undefined && fallback === undefined) {
    throw call.failure(`Could not get parameter "${name}"`, {itemIndex, parameter: name})
  }
  if (options.rawExpressions) return written === undefined ? fallback : copyJson(written)
  const evaluated = parameters[itemIndex] ?? parameters[0]
  let value = written === undefined ? fallback : revive(get(evaluated, name))
  const property = findProperty(call, name)
  if (options.extractValue) value = extract(call, value, property, itemIndex)
  if (options.ensureType) value = convertToType(call, value, options.ensureType, name, itemIndex)
  return options.skipValidation || written === undefined
    ? value
    : validate(call, value, name, itemIndex, (path) => findProperty(call, path))
}

/** `$parameter`, in which a resource locator stands for its value. A parameter that cannot be read is absent. */
export function allParameters(call: NodeCall, itemIndex: number): Loose {
  const values: Loose = {}
  for (const [name, written] of Object.entries(call.facts.node.parameters)) {
    try {
      const extractValue = isJsonObject(written) && 'mode' in written && 'value' in written
      values[name] = readParameter(call, name, itemIndex, undefined, {extractValue, skipValidation: true})
    } catch {
      // Its error is raised if a rule sends it.
    }
  }
  return values
}

function revive(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) return value.map(revive)
  if (!(value instanceof Map))
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, revive(each)]))
  if (value.has('failure')) throw Object.assign(new Error(), value.get('failure') as RunError)
  const {iso, zone} = value.get('dateTime')
  return DateTime.fromISO(iso, {zone})
}

const found = new WeakMap<WorkflowNode, Map<string, Property | undefined>>()

/** The displayed property at a path such as `filters.conditions[0].key`. */
function findProperty(call: NodeCall, path: string): Property | undefined {
  const known = found.get(call.facts.node) ?? new Map<string, Property | undefined>()
  found.set(call.facts.node, known)
  const top = call.facts.node.parameters
  const descend = (properties: readonly Property[], values: unknown, steps: string[]): Property | undefined => {
    const [name = '', ...rest] = steps
    if (Array.isArray(values)) return descend(properties, values[Number(name)], rest)
    const siblings: JsonObject = isJsonObject(values) ? values : {}
    const property = properties.find(
      (one) => one.name === name && isDisplayed(one, lookupIn(siblings, top), call.subject),
    )
    if (!property || rest.length === 0) return property
    if (property.type === 'collection') return descend(fieldsOf(property), siblings[name], rest)
    const group = property.type === 'fixedCollection' && groupsOf(property).find((one) => one.name === rest[0])
    return group ? descend(group.values, get(siblings, [name, group.name]), rest.slice(1)) : undefined
  }
  if (!known.has(path)) known.set(path, descend(call.instance.description.properties, top, toPath(path)))
  return known.get(path)
}

function extract(call: NodeCall, value: unknown, property: Property | undefined, itemIndex: number): unknown {
  const matched = (text: unknown, extractor: Extractor | undefined): unknown => {
    if (!extractor) return text
    const match = typeof text === 'string' ? new RegExp(extractor.regex).exec(text) : null
    if (match) return match[1]
    const label = property?.displayName ?? property?.name
    throw call.failure(`The value of the parameter "${label}" is not of the form that its mode expects`, {itemIndex})
  }
  if (property?.type === 'filter' && isJsonObject(value) && call.library)
    return call.library.executeFilter(value, {itemIndex})
  if (!isJsonObject(value))
    return value && property?.type !== 'resourceLocator' ? matched(value, property?.extractValue) : value
  if (!('mode' in value && 'value' in value) || (property && !property.modes && !value.__rl)) return value
  return matched(value.value, property?.modes?.find(({name}) => name === value.mode)?.extractValue)
}
