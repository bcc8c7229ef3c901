import {z} from 'zod'
import {RECOVERY_MODES} from '../../config/executions.js'
import type {Policy} from '../../runtime/workflows/policies.js'
import type {ApiParts} from './parts.js'
import {type Route, route} from './route.js'

const CONCURRENCY = 'The most executions that run at once, across all processes.'
const RATE = 'The most executions that start in any second, minute or hour: N/s, N/m or N/h.'
const RECOVERY = 'What becomes of an execution whose process is lost.'

const policyRecord = z.object({
  workflowId: z.string(),
  concurrency: z.number().nullable().describe(CONCURRENCY),
  rate: z.string().nullable().describe(RATE),
  recovery: z.enum(RECOVERY_MODES).nullable().describe(RECOVERY),
  defaults: z.object({recovery: z.enum(RECOVERY_MODES)}).describe('What applies where a field is null.'),
})

/** The runtime checks the values, so these only describe them. */
const policyChange = z.strictObject({
  concurrency: z
    .unknown()
    .optional()
    .meta({type: ['integer', 'null'], minimum: 1, description: CONCURRENCY}),
  rate: z
    .unknown()
    .optional()
    .meta({type: ['string', 'null'], description: RATE}),
  recovery: z
    .unknown()
    .optional()
    .meta({enum: [...RECOVERY_MODES, null], description: RECOVERY}),
})

export type PolicyRecord = z.output<typeof policyRecord>

function show(workflowId: string, policy: Policy, {settings}: ApiParts): PolicyRecord {
  return {workflowId, ...policy, defaults: {recovery: settings.executions.recovery}}
}

export const policyRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/workflows/{id}/policy',
    summary: "Read a workflow's limits and recovery",
    result: policyRecord,
    handle: async ({params: {id}}, parts) => show(id, await parts.policies.get(id), parts),
  }),
  route({
    method: 'PATCH',
    path: '/workflows/{id}/policy',
    summary: "Change the given fields of a workflow's policy. Null clears one",
    body: policyChange,
    result: policyRecord,
    handle: async ({params: {id}, body}, parts) => show(id, await parts.policies.change(id, body), parts),
  }),
]
