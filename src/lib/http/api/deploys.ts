import {z} from 'zod'
import {CHANGE_KINDS} from '../../runtime/workflows/deploy/plan.js'
import {PUBLICATION_CAUSES} from '../../store/queries/publications.js'
import {isoDate, jsonObject, type Route, route} from './route.js'
import {MAX_IMPORT_BYTES} from './transfer.js'

// Making the instance match a folder of workflows, and going back.

const fileName = z.string().describe('What messages call it.')
const message = z.string().max(10_000).optional().describe('Kept in the history of each workflow that changes.')
const version = z.string().min(1).optional().describe("A version's id, or its start. By default, the one before.")

const folderBody = z.strictObject({
  workflows: z.array(
    z.strictObject({
      file: fileName,
      source: z.string().optional().describe("The file's path from the folder's name on, which tells of a rename."),
      workflow: jsonObject,
    }),
  ),
  policies: z.array(z.strictObject({file: fileName, policies: jsonObject})).default([]),
  prune: z.boolean().default(false).describe('Unpublishes the workflows that are not among these.'),
  pruneLimit: z.int().min(0).optional().describe('The most to unpublish. By default, half of those published.'),
})

const differences = z.array(
  z.object({
    node: z.string().nullable(),
    path: z.string(),
    before: z.unknown().optional(),
    after: z.unknown().optional(),
  }),
)
const problems = z.array(z.object({node: z.string().nullable(), code: z.string(), message: z.string()}))

const planRecord = z.object({
  workflows: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      file: z.string().nullable(),
      change: z.enum(CHANGE_KINDS),
      active: z.boolean().describe('Whether it is published afterwards.'),
      undoesRollback: z.boolean(),
      differences,
      refusals: problems.describe('Why it cannot be published.'),
      lacks: problems.describe('The credentials, variables, tables and error workflow that it would not find.'),
    }),
  ),
  digest: z.string(),
})

const historyRecord = z.object({
  versionId: z.string(),
  at: z.string(),
  cause: z.enum(PUBLICATION_CAUSES),
  message: z.string().nullable(),
  isCurrent: z.boolean(),
})

const rollbackRecord = z.object({
  workflowId: z.string(),
  name: z.string(),
  from: z.string().nullable(),
  to: z.string(),
  differences,
})

const dependentRecord = z.object({id: z.string(), name: z.string(), use: z.enum(['sub-workflow', 'error workflow'])})

export type HistoryRecord = z.output<typeof historyRecord>

export const deployRoutes: Route[] = [
  route({
    method: 'POST',
    path: '/deploy/plan',
    summary: 'Say what a deploy would change, and what stands in its way',
    access: 'read',
    maxBodyBytes: MAX_IMPORT_BYTES,
    body: folderBody,
    result: planRecord,
    handle: ({body, caller}, {deployer}) => deployer.plan(body, {...body, runsNothing: caller.isReadOnly}),
  }),
  route({
    method: 'POST',
    path: '/deploy',
    summary: 'Make the instance match these workflows and policies: wholly, or not at all',
    maxBodyBytes: MAX_IMPORT_BYTES,
    body: folderBody.extend({
      message,
      expect: z.string().optional().describe("A plan's digest. The deploy is refused if it would do anything else."),
    }),
    result: planRecord,
    handle: ({body}, {deployer}) => deployer.deploy(body, body),
  }),
  route({
    method: 'GET',
    path: '/workflows/{id}/publications',
    summary: 'List the versions that a workflow has had in use, newest first',
    result: z.array(historyRecord),
    handle: async ({params: {id}}, {history}) =>
      (await history.list(id)).map((entry) => ({...entry, at: isoDate(entry.at)})),
  }),
  route({
    method: 'GET',
    path: '/workflows/{id}/dependents',
    summary: 'List the published workflows that call a workflow, or have it as their error workflow',
    result: z.array(dependentRecord),
    handle: ({params: {id}}, {workflows}) => workflows.dependentsOf(id),
  }),
  route({
    method: 'GET',
    path: '/workflows/{id}/rollback',
    summary: 'Say what a rollback would change',
    query: z.strictObject({to: version}),
    result: rollbackRecord,
    handle: ({params: {id}, query}, {history}) => history.preview(id, query.to),
  }),
  route({
    method: 'POST',
    path: '/workflows/{id}/rollback',
    summary: 'Publish an earlier version again',
    body: z.strictObject({to: version, message}),
    result: rollbackRecord,
    handle: ({params: {id}, body}, {history}) => history.rollBack(id, body),
  }),
]
