import {isJsonObject, type Json, type JsonObject} from '../../../support/json.js'
import {STICKY_NOTE} from '../../../workflow/check.js'
import type {WorkflowDefinition, WorkflowNode} from '../../../workflow/definition.js'

// A workflow without what n8n's editor writes into a file and no run depends on.

/** Ids that matter only through a trigger's address are compared by that address. */
const LOOKS = new Set(['id', 'webhookId', 'position', 'notes', 'notesInFlow', 'color', 'parameters'])
/** Remove Duplicates keeps what it has seen under the node's id. */
const USES_IDS = /\$nodeId|\$webhookId|SeenInPreviousExecutions/

export function workingNodes({nodes}: WorkflowDefinition): WorkflowNode[] {
  return nodes.filter(({type}) => type !== STICKY_NOTE)
}

export function essenceOf(node: WorkflowNode): {node: JsonObject; parameters: JsonObject} {
  const fields = Object.entries(node).filter(([key, value]) => !LOOKS.has(key) && !isDefault(node, key, value))
  const ids = USES_IDS.test(JSON.stringify(node.parameters)) && {id: node.id, webhookId: node.webhookId}
  const {options, ...others} = node.parameters
  const parameters = isEmpty(options) ? others : node.parameters
  return {node: {...Object.fromEntries(fields), ...ids}, parameters: withoutNoise(parameters) as JsonObject}
}

export function settingsEssence({settings}: WorkflowDefinition): JsonObject {
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== 'DEFAULT'))
}

/** A switch that was turned on and off again stays in the file. */
function isDefault({continueOnFail}: WorkflowNode, key: string, value: Json): boolean {
  if (key === 'onError') return value === 'stopWorkflow' && !continueOnFail
  return value === false || value === null || isEmpty(value)
}

function isEmpty(value: Json | undefined): boolean {
  return isJsonObject(value) && Object.keys(value).length === 0
}

function withoutNoise(value: Json, listName = ''): Json {
  if (Array.isArray(value)) return value.map((each) => withoutNoise(each, listName))
  if (!isJsonObject(value)) return value
  const noise = noiseIn(value, listName)
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key]) => key !== noise)
      .map(([key, each]) => [key, withoutNoise(each as Json, Array.isArray(each) ? key : '')]),
  )
}

/** The editor's own objects are told by their form, since a package's node or a user's data may have the same keys. */
function noiseIn(object: JsonObject, listName: string): string | undefined {
  if (object.__rl) return 'cachedResultUrl'
  const isAssignment = listName === 'assignments' && 'name' in object && 'value' in object
  const isCondition = listName === 'conditions' && isJsonObject(object.operator)
  return isAssignment || isCondition ? 'id' : undefined
}
