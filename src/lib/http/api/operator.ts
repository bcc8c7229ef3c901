import {z} from 'zod'
import type {ExecutionRow} from '../../store/execution-row.js'
import {find} from '../../store/queries/executions.js'
import {list} from '../../store/queries/finding.js'
import {findWorkflow, workflowHeadings} from '../../store/queries/workflows.js'
import {BatonError} from '../../support/errors.js'
import {forbidden} from './access.js'
import {awaitedRecord, showAwaited} from './awaited.js'
import {executionRecord, showExecution} from './execution-record.js'
import type {ApiParts} from './parts.js'
import {isoDate, type Route, route} from './route.js'
import {runBody} from './workflow-schemas.js'

// What an operator's tools need and n8n's API would take many calls to give.

const MAX_RUNS = 1000
const MAX_RELATIVES = 50

const workflowSummary = z.object({
  id: z.string(),
  name: z.string(),
  active: z.boolean(),
  isArchived: z.boolean(),
  hasUnpublishedDraft: z.boolean().describe('Whether it is published, but in another version than its draft.'),
})
const relative = executionRecord.extend({workflowName: z.string().nullable()})
const relatives = z.object({
  family: z.array(relative).describe('Its ancestors, itself and its descendants, each after its parent.'),
  hasMore: z.boolean().describe('Whether some of the family were left out.'),
  sleepsUntil: z.string().nullable().describe('Set during a short Wait, through which it stays running.'),
  resumeUrl: z.string().nullable().describe('Set while it waits for a call or an answer.'),
  timezone: z.string().describe("The instance's, which holds unless the workflow has its own."),
  ...awaitedRecord.shape,
})
const runOutcome = z.union([
  z.object({executionId: z.string(), isRepeat: z.boolean()}),
  z.object({code: z.string(), message: z.string()}),
])

export type WorkflowSummary = z.output<typeof workflowSummary>
export type Relative = z.output<typeof relative>
export type Relatives = z.output<typeof relatives>
export type RunOutcome = z.output<typeof runOutcome>

/** One more than `MAX_RELATIVES` descendants means that there are others. */
async function familyOf(self: ExecutionRow, {database}: ApiParts): Promise<[ExecutionRow[], ExecutionRow[]]> {
  const line = [self]
  for (let {parentId} = self; parentId && line.length < MAX_RELATIVES; ) {
    const id = parentId
    const parent = await database.read(() => find(id))
    if (parent) line.unshift(parent)
    parentId = parent?.parentId ?? null
  }
  const below = [self]
  for (const {id: parentId} of below) {
    const room = MAX_RELATIVES + 2 - below.length
    if (room > 0) below.push(...(await database.read(() => list({parentId}, room))).reverse())
  }
  return [line, below.slice(1)]
}

export const operatorRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/workflow-summaries',
    summary: "List every workflow's id, name and state, by name",
    result: z.array(workflowSummary),
    handle: async (_request, {database}) =>
      (await database.read(workflowHeadings)).map(({id, name, versionId, activeVersionId, isArchived}) => ({
        id,
        name,
        active: activeVersionId !== null,
        isArchived: isArchived === 1,
        hasUnpublishedDraft: activeVersionId !== null && activeVersionId !== versionId,
      })),
  }),
  route({
    method: 'POST',
    path: '/workflows/{id}/runs',
    summary: 'Start many executions. Each is accepted or refused on its own',
    body: z.array(runBody).max(MAX_RUNS),
    result: z.array(runOutcome),
    handle: ({params, body, headers}, {executions}) =>
      Promise.all(
        body.map((request) =>
          executions.run(params.id, {...request, headers}).then(
            ({id, isRepeat}) => ({executionId: id, isRepeat}),
            (error: unknown) => {
              if (error instanceof BatonError) return {code: error.code, message: error.message}
              throw error
            },
          ),
        ),
      ),
  }),
  route({
    method: 'GET',
    path: '/executions/{id}/surroundings',
    summary: "Read an execution's parents, children, retries and error run, and the URL that resumes it",
    result: relatives,
    async handle({params: {id}, caller}, parts) {
      const self = await parts.executions.find(id)
      const resumeUrl = (await parts.pauses.resumeUrlOf(self)) ?? null
      if (resumeUrl && caller.isReadOnly) throw forbidden(caller, `read the link that resumes execution ${id}`)
      const [line, descendants] = await familyOf(self, parts)
      const rows = [...line, ...descendants.slice(0, MAX_RELATIVES)]
      const names = new Map<string, string | undefined>()
      for (const workflowId of new Set(rows.map((row) => row.workflowId))) {
        names.set(workflowId, (await parts.database.read(() => findWorkflow(workflowId)))?.name)
      }
      return {
        family: rows.map((row) => ({...showExecution(row), workflowName: names.get(row.workflowId) ?? null})),
        hasMore: descendants.length > MAX_RELATIVES,
        sleepsUntil: self.status === 'running' && self.waitTill !== null ? isoDate(self.waitTill) : null,
        resumeUrl,
        timezone: parts.settings.executions.timezone,
        ...(await showAwaited(self, parts)),
      }
    },
  }),
]
