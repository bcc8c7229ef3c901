import {z} from 'zod'
import type {Draft, Publishing} from '../../runtime/workflows/changes.js'
import {tagsOf} from '../../store/queries/tags.js'
import {
  findVersion,
  listWorkflows,
  type VersionRow,
  versionsOf,
  type WorkflowRow,
} from '../../store/queries/workflows.js'
import {parseOrUndefined} from '../../store/sql.js'
import {BatonError, found} from '../../support/errors.js'
import {newId} from '../../support/ids.js'
import type {JsonObject} from '../../support/json.js'
import {structuralProblems} from '../../workflow/check.js'
import type {WorkflowDefinition} from '../../workflow/definition.js'
import {parseWorkflow} from '../../workflow/parse.js'
import {page, pageOf, pagingOf, pagingQuery} from './paging.js'
import type {ApiParts} from './parts.js'
import {datesOf, flagQuery, type KeyHolder, projectId, type Route, route} from './route.js'
import {showTag, tagRecord} from './tags.js'
import {runBody, versionRecord, versionSummary, workflowBody, workflowRecord} from './workflow-schemas.js'

export type WorkflowRecord = z.output<typeof workflowRecord>

function summarize({id, workflowId, createdAt}: Omit<VersionRow, 'definition'>): z.output<typeof versionSummary> {
  return {versionId: id, workflowId, ...datesOf({createdAt, updatedAt: createdAt})}
}

async function readVersion(
  id: string,
  {database}: ApiParts,
): Promise<z.output<typeof versionRecord> & WorkflowDefinition> {
  const row = found(await database.read(() => findVersion(id)), 'version', id)
  return {...summarize(row), ...(JSON.parse(row.definition) as WorkflowDefinition)}
}

async function show(row: WorkflowRow, parts: ApiParts): Promise<WorkflowRecord> {
  const {id, name, versionId, activeVersionId} = row
  const {nodes, connections, settings, pinData} = await readVersion(versionId, parts)
  const {description = null, meta = null, nodeGroups = []} = JSON.parse(row.details) as JsonObject
  const published = activeVersionId === null ? undefined : await parts.versions.get(activeVersionId)
  const {pinData: _pinned, ...activeVersion} =
    activeVersionId === null ? {pinData} : await readVersion(activeVersionId, parts)
  return {
    id,
    name,
    description,
    active: activeVersionId !== null,
    isArchived: row.isArchived === 1,
    versionId,
    activeVersionId,
    ...datesOf(row),
    nodes,
    connections,
    nodeGroups,
    settings,
    meta,
    triggerCount:
      published?.triggers.filter(({trigger}) => trigger.kind === 'call' || trigger.kind === 'schedule').length ?? 0,
    staticData: parseOrUndefined(row.staticData) ?? null,
    pinData: pinData ?? null,
    tags: (await parts.database.read(() => tagsOf([id]))).map(showTag),
    activeVersion: 'versionId' in activeVersion ? activeVersion : null,
  }
}

const showById = async (id: string, parts: ApiParts): Promise<WorkflowRecord> =>
  show(await parts.workflows.find(id), parts)

/** Triggers keep the secrets of their webhooks in static data, and Code its tokens. */
function seenBy({isReadOnly}: KeyHolder, workflow: WorkflowRecord): WorkflowRecord {
  return isReadOnly ? {...workflow, staticData: null} : workflow
}

/** A draft may use nodes that cannot run here yet, but its graph must hold together. */
function draftFrom(id: string, body: z.output<typeof workflowBody>, publishing: Publishing): Draft {
  const {description, meta, nodeGroups, staticData} = body
  const definition = parseWorkflow(body)
  const [problem] = structuralProblems(definition)
  if (problem) throw new BatonError('invalid', problem.code, problem.message)
  return {id, definition, publishing, staticData, details: {description, meta, nodeGroups}}
}

function action(
  name: string,
  summary: string,
  act: (id: string, parts: ApiParts, versionId?: string) => Promise<void>,
): Route {
  return route({
    method: 'POST',
    path: `/workflows/{id}/${name}` as '/workflows/{id}',
    summary,
    body: z.object({versionId: z.string().optional()}),
    result: workflowRecord,
    async handle({params: {id}, body}, parts) {
      await act(id, parts, body.versionId)
      return showById(id, parts)
    },
  })
}

const versionRoute = (path: '/workflows/{id}/{versionId}' | '/workflows/{id}/versions/{versionId}'): Route =>
  route({
    method: 'GET',
    path,
    summary: 'Read one version of a workflow',
    result: versionRecord,
    async handle({params: {id, versionId}}, parts) {
      const version = await readVersion(versionId, parts)
      return found(version.workflowId === id ? version : undefined, 'version', versionId)
    },
  })

export const workflowRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/workflows',
    summary: 'List workflows',
    query: z.strictObject({
      ...pagingQuery,
      offset: z.coerce.number().int().min(0).default(0).describe('How many to skip before the first page.'),
      projectId,
      active: flagQuery,
      name: z.string().optional(),
      tags: z.string().optional(),
      excludePinnedData: flagQuery,
    }),
    result: pageOf(workflowRecord),
    async handle({query: {offset, active, name, tags, excludePinnedData, ...query}, caller}, parts) {
      const {limit, after} = pagingOf(query)
      const filter = {active, name, after, offset: after ? 0 : offset, tags: tags?.split(',').map((tag) => tag.trim())}
      const {data, nextCursor} = page(await parts.database.read(() => listWorkflows(filter, limit + 1)), limit)
      const shown = await Promise.all(data.map(async (row) => seenBy(caller, await show(row, parts))))
      return {data: excludePinnedData ? shown.map((each) => ({...each, pinData: undefined})) : shown, nextCursor}
    },
  }),
  route({
    method: 'POST',
    path: '/workflows',
    summary: 'Create a workflow, as a draft',
    body: workflowBody,
    result: workflowRecord,
    async handle({body}, parts) {
      const id = newId()
      await parts.workflows.save([draftFrom(id, body, 'keep')])
      return showById(id, parts)
    },
  }),
  route({
    method: 'GET',
    path: '/workflows/{id}',
    summary: 'Read a workflow',
    query: z.strictObject({excludePinnedData: flagQuery}),
    result: workflowRecord,
    async handle({params: {id}, query, caller}, parts) {
      const shown = seenBy(caller, await showById(id, parts))
      return query.excludePinnedData ? {...shown, pinData: undefined} : shown
    },
  }),
  route({
    method: 'PUT',
    path: '/workflows/{id}',
    summary: 'Save a new draft, and publish it if the workflow is published',
    query: z.strictObject({publishIfActive: flagQuery}),
    body: workflowBody,
    result: workflowRecord,
    async handle({params: {id}, query, body}, parts) {
      if ((await parts.workflows.find(id)).isArchived) {
        throw new BatonError('invalid', 'archived', `Workflow ${id} is archived; unarchive it first.`)
      }
      await parts.workflows.save([draftFrom(id, body, query.publishIfActive === false ? 'keep' : 'follow')])
      return showById(id, parts)
    },
  }),
  route({
    method: 'DELETE',
    path: '/workflows/{id}',
    summary: 'Delete an unpublished workflow with its executions',
    result: workflowRecord,
    async handle({params: {id}}, parts) {
      const shown = await showById(id, parts)
      await parts.workflows.delete(id)
      return shown
    },
  }),
  ...['publish', 'activate'].map((name) =>
    action(name, 'Publish the draft, or the version given', (id, {workflows}, versionId) =>
      workflows.publish(id, versionId),
    ),
  ),
  ...['unpublish', 'deactivate'].map((name) =>
    action(name, 'Unpublish a workflow', (id, {workflows}) => workflows.unpublish(id)),
  ),
  action('archive', 'Unpublish and archive a workflow', (id, {workflows}) => workflows.archive(id)),
  action('unarchive', 'Take a workflow out of the archive', (id, {workflows}) => workflows.unarchive(id)),
  route({
    method: 'POST',
    path: '/workflows/{id}/run',
    summary: 'Start an execution',
    body: runBody,
    result: z.object({executionId: z.string(), isRepeat: z.boolean()}),
    async handle({params, body, headers}, {executions}) {
      const {id, isRepeat} = await executions.run(params.id, {...body, headers})
      return {executionId: id, isRepeat}
    },
  }),
  route({
    method: 'GET',
    path: '/workflows/{id}/history',
    summary: "List a workflow's versions, newest first",
    query: z.strictObject(pagingQuery),
    result: pageOf(versionSummary),
    async handle({params: {id}, query}, {workflows, database}) {
      await workflows.find(id)
      const {limit, after} = pagingOf(query)
      const versions = await database.read(() => versionsOf(id, after, limit + 1))
      const {data, nextCursor} = page(versions, limit)
      return {data: data.map(summarize), nextCursor}
    },
  }),
  versionRoute('/workflows/{id}/{versionId}'),
  versionRoute('/workflows/{id}/versions/{versionId}'),
  route({
    method: 'GET',
    path: '/workflows/{id}/tags',
    summary: "List a workflow's tags",
    result: z.array(tagRecord),
    handle: async ({params: {id}}, parts) => (await showById(id, parts)).tags,
  }),
  route({
    method: 'PUT',
    path: '/workflows/{id}/tags',
    summary: "Replace a workflow's tags",
    body: z.array(z.object({id: z.string()})),
    result: z.array(tagRecord),
    async handle({params: {id}, body}, parts) {
      const tagIds = body.map((tag) => tag.id)
      await parts.tags.attach(id, tagIds)
      return (await showById(id, parts)).tags
    },
  }),
]
