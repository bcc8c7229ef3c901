import {z} from 'zod'
import {retryEach} from '../../runtime/execution/retrying.js'
import {isFinal} from '../../store/execution-row.js'
import {callsInDoubtFrom} from '../../store/queries/doubts.js'
import {isExecutionId} from '../../store/queries/executions.js'
import {failuresOf} from '../../store/queries/failures.js'
import {assertRetryable, newestAttempt} from '../../store/queries/retries.js'
import {findWorkflow} from '../../store/queries/workflows.js'
import {BatonError} from '../../support/errors.js'
import {type CallList, callList, inDoubtOf, showCalls} from './losses.js'
import type {ApiParts} from './parts.js'
import {type Route, route} from './route.js'

const MAX_IDS = 100

const ids = z.array(z.string().refine(isExecutionId, "must be an execution's id")).max(MAX_IDS)
const refusal = z.object({code: z.string(), message: z.string()})

const checkpoint = z.object({
  executionId: z.string().describe('The newest attempt at the work, from which a retry goes on.'),
  status: z.enum(['error', 'crashed', 'canceled']),
  isRetry: z.boolean(),
  awaitedBy: z.string().nullable().describe('Of a sub-workflow: the execution whose retry would continue it too.'),
  workflowId: z.string(),
  workflowName: z.string().nullable(),
  versionId: z.string(),
  publishedVersionId: z.string().nullable(),
  node: z.string().nullable(),
  error: z.string().nullable(),
  inDoubt: callList
    .nullable()
    .describe('The calls that began and have no result. Set if it crashed, was canceled or got no answer.'),
})

export type Checkpoint = z.output<typeof checkpoint>
export type CheckpointOrRefusal = Checkpoint | z.output<typeof refusal>

async function checkpointOf(id: string, parts: ApiParts): Promise<Checkpoint> {
  const {database, executions, storedRuns} = parts
  const asked = await executions.find(id)
  const {id: executionId = id, firstAttempt = id} = (await database.read(() => newestAttempt(id))) ?? {}
  const row = executionId === id ? asked : await executions.find(executionId)
  const {status, relation, parentId, workflowId, versionId} = row
  if (executionId !== id || row.retrySuccessId) await database.read(() => assertRetryable(id, firstAttempt))
  if (!isFinal(status) || status === 'success')
    throw new BatonError('conflict', 'not-retryable', `Execution ${id} has not failed (${status}).`)
  const [failure] = await database.read(() => failuresOf([executionId]))
  const workflow = await database.read(() => findWorkflow(workflowId))
  return {
    executionId,
    status,
    isRetry: relation === 'retry',
    awaitedBy: relation === 'awaited' ? parentId : null,
    workflowId,
    workflowName: workflow?.name ?? null,
    versionId,
    publishedVersionId: workflow?.activeVersionId ?? null,
    node: failure?.node ?? (await storedRuns.read('position', executionId))?.result.node ?? null,
    error: failure?.message ?? null,
    inDoubt: (await inDoubtOf(row, database)) ?? (await unansweredCalls(executionId, parts)),
  }
}

async function unansweredCalls(id: string, {storedRuns, database}: ApiParts): Promise<CallList | null> {
  if (!(await storedRuns.read('wentUnanswered', id))?.result) return null
  const calls = await database.read(() => callsInDoubtFrom(id))
  return calls.length > 0 ? showCalls(calls) : null
}

export const retryRoutes: Route[] = [
  route({
    method: 'POST',
    path: '/executions/checkpoints',
    summary: 'Say where a retry of each execution would go on from, or why there can be none',
    access: 'read',
    body: z.strictObject({ids}),
    result: z.array(z.union([checkpoint, refusal])),
    async handle({body}, parts) {
      const answers: CheckpointOrRefusal[] = []
      for (const id of body.ids) {
        try {
          answers.push(await checkpointOf(id, parts))
        } catch (error) {
          if (!(error instanceof BatonError) || error.refusal === 'unavailable') throw error
          answers.push({code: error.code, message: error.message})
        }
      }
      return answers
    },
  }),
  route({
    method: 'POST',
    path: '/executions/retries',
    summary: 'Retry each execution once, however often this is asked. Each is accepted or refused on its own',
    body: z.strictObject({
      ids,
      latest: z.boolean().optional().describe('Goes on with the version that is published now.'),
      elapsedMs: z
        .int()
        .min(0)
        .default(0)
        .describe("How long ago the caller began. A failed retry that is newer is someone else's, and is refused."),
    }),
    result: z.array(z.union([z.object({executionId: z.string()}), refusal])),
    handle: ({body}, parts) => retryEach(body, parts),
  }),
]
