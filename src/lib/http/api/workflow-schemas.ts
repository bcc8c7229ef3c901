import {z} from 'zod'
import {CALLER_POLICIES} from '../../config/executions.js'
import {dates, inputItems, jsonObject} from './route.js'
import {tagRecord} from './tags.js'

const saving = z.enum(['all', 'none', 'DEFAULT'])
const choice = z.boolean().or(z.literal('DEFAULT'))
/** Settings of n8n's editor and of its paid features, which play no part in a run. */
const ofEditor = [
  'timeSavedPerExecution',
  'timeSavedMode',
  'availableInMCP',
  'binaryMode',
  'redactionPolicy',
  'credentialResolverId',
  'customTelemetryTags',
]

const settings = z
  .strictObject({
    executionOrder: z.string(),
    timezone: z.string(),
    errorWorkflow: z.string(),
    callerPolicy: z.enum(CALLER_POLICIES),
    callerIds: z.string(),
    executionTimeout: z.number(),
    saveDataSuccessExecution: saving,
    saveDataErrorExecution: saving,
    saveManualExecutions: choice,
    saveExecutionProgress: choice,
    ...Object.fromEntries(ofEditor.map((name) => [name, z.unknown()])),
  })
  .partial()

export const workflowBody = z.strictObject({
  name: z.string().min(1).max(128),
  description: z.string().nullish(),
  nodes: z.array(jsonObject),
  connections: jsonObject,
  settings,
  staticData: jsonObject.nullish(),
  pinData: jsonObject.nullish(),
  meta: jsonObject.nullish(),
  nodeGroups: z.array(jsonObject).optional(),
})

export const runBody = z.strictObject({
  mode: z.enum(['production', 'manual', 'chat', 'evaluation']).default('production'),
  input: inputItems,
  priority: z.int().min(1).max(1000).optional(),
  key: z.string().min(1).max(500).optional(),
  keep: z.boolean().optional(),
})

const graph = {nodes: z.array(z.unknown()).readonly(), connections: z.unknown()}

export const versionSummary = z.object({versionId: z.string(), workflowId: z.string(), ...dates})

export const versionRecord = versionSummary.extend({name: z.string(), settings: z.unknown(), ...graph})

export const workflowRecord = z.object({
  id: z.string(),
  name: z.string(),
  description: z.unknown(),
  active: z.boolean(),
  isArchived: z.boolean(),
  versionId: z.string(),
  activeVersionId: z.string().nullable(),
  triggerCount: z.number(),
  ...dates,
  ...graph,
  nodeGroups: z.unknown(),
  settings: z.unknown(),
  staticData: z.unknown(),
  pinData: z.unknown(),
  meta: z.unknown(),
  tags: z.array(tagRecord),
  activeVersion: versionRecord.nullable(),
})
