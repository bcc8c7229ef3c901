import {BatonError} from '../support/errors.js'
import {isDeeperThan, isJsonObject, type Json, type JsonObject} from '../support/json.js'
import type {Connection, Connections, WorkflowDefinition, WorkflowNode} from './definition.js'
import type {Item} from './items.js'

/** Far above any real workflow, and far below what would exhaust the stack or the heap. */
const MAX_PARAMETER_DEPTH = 100
const MAX_INPUT_INDEX = 1000

/** The keys that lead to a value in a workflow's JSON. */
type Place = readonly (string | number)[]

export class WorkflowFault extends BatonError {
  constructor(
    message: string,
    readonly place: Place,
    cause?: unknown,
  ) {
    super('invalid', 'invalid_workflow', message, {cause})
  }
}

/** Reads a workflow as n8n exports it, evening out what hand-edited and old files do differently. */
export function parseWorkflow(value: unknown): WorkflowDefinition {
  if (!isJsonObject(value) || !Array.isArray(value.nodes)) {
    throw new WorkflowFault('This is not a workflow: it must be an object with a list of "nodes"', ['nodes'])
  }
  const pinData = parsePinData(value.pinData)
  return {
    name: nameOf(value.name) ?? 'Unnamed workflow',
    nodes: value.nodes.map(parseNode),
    connections: parseConnections(value.connections),
    settings: parseSettings(value.settings),
    ...(pinData && {pinData}),
  }
}

function parseNode(value: Json, index: number): WorkflowNode {
  const invalid = (message: string, ...keys: string[]): WorkflowFault =>
    new WorkflowFault(message, ['nodes', index, ...keys])
  if (!isJsonObject(value)) throw invalid(`Node ${index + 1} is not an object`)
  const name = nameOf(value.name) ?? nameOf(value.id) ?? `Node ${index + 1}`
  if (typeof value.type !== 'string' || !value.type) throw invalid(`Node "${name}" has no type`)
  const parameters = value.parameters ?? {}
  if (!isJsonObject(parameters)) throw invalid(`The parameters of node "${name}" are not an object`, 'parameters')
  if (isDeeperThan(parameters, MAX_PARAMETER_DEPTH)) {
    throw invalid(
      `The parameters of node "${name}" are nested more than ${MAX_PARAMETER_DEPTH} levels deep`,
      'parameters',
    )
  }
  const typeVersion = Number(value.typeVersion ?? 1)
  if (!Number.isFinite(typeVersion)) throw invalid(`The typeVersion of node "${name}" is not a number`, 'typeVersion')
  const [x, y] = Array.isArray(value.position) ? value.position : []
  const {credentials, ...rest} = value
  return {
    ...rest,
    name,
    type: value.type,
    typeVersion,
    position: [Number(x) || 0, Number(y) || 0],
    parameters,
    ...(isJsonObject(credentials) && {credentials: mapValues(credentials, parseCredential)}),
  }
}

/** Old exports give only the credential's name. */
function parseCredential(value: Json | undefined): {id?: string | null; name?: string} {
  if (!isJsonObject(value)) return {id: null, name: nameOf(value)}
  return {...value, id: nameOf(value.id) ?? null, name: nameOf(value.name)}
}

function parseConnections(value: Json | undefined): Connections {
  if (isBlank(value)) return {}
  if (!isJsonObject(value)) throw new WorkflowFault('"connections" is not an object', ['connections'])
  return mapValues(value, (kinds, from) => {
    if (isBlank(kinds)) return {}
    if (!isJsonObject(kinds))
      throw new WorkflowFault(`The connections of node "${from}" are not an object`, ['connections', from])
    return mapValues(kinds, (outputs, kind) =>
      listOf(outputs).map((targets) => listOf(targets).map((target) => parseConnection(target, kind, from))),
    )
  })
}

function parseConnection(value: Json, kind: string, from: string): Connection {
  const invalid = (message: string): WorkflowFault => new WorkflowFault(message, ['connections', from, kind])
  const node = isJsonObject(value) ? nameOf(value.node) : undefined
  if (!isJsonObject(value) || node === undefined) throw invalid(`A connection from node "${from}" names no node`)
  const index = Number(value.index) || 0
  if (!Number.isInteger(index) || index < 0 || index > MAX_INPUT_INDEX) {
    throw invalid(`The connection from "${from}" to "${node}" leads to input ${index}, which cannot exist`)
  }
  return {node, type: typeof value.type === 'string' ? value.type : kind, index}
}

/** Some tools export the settings as JSON text. */
function parseSettings(value: Json | undefined): JsonObject {
  if (typeof value !== 'string' || !value.trim()) return isJsonObject(value) ? value : {}
  try {
    return parseSettings(JSON.parse(value))
  } catch (cause) {
    throw new WorkflowFault('"settings" is text that is not JSON', ['settings'], cause)
  }
}

/** Old exports pin each item's data without the `json` around it. */
function parsePinData(value: Json | undefined): Record<string, Item[]> | undefined {
  if (!isJsonObject(value) || Object.keys(value).length === 0) return undefined
  return mapValues(value, (items, node) =>
    listOf(items).map((item): Item => {
      if (!isJsonObject(item))
        throw new WorkflowFault(`An item pinned to node "${node}" is not an object`, ['pinData', node])
      return isJsonObject(item.json) ? {...item, json: item.json} : {json: item}
    }),
  )
}

function nameOf(value: Json | undefined): string | undefined {
  return (typeof value === 'string' && value !== '') || typeof value === 'number' ? String(value) : undefined
}

function isBlank(value: Json | undefined): boolean {
  return value === undefined || value === null || (Array.isArray(value) && value.length === 0)
}

function listOf(value: Json | undefined): Json[] {
  if (value === undefined || value === null) return []
  return Array.isArray(value) ? value : [value]
}

function mapValues<T>(object: JsonObject, map: (value: Json | undefined, key: string) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]))
}
