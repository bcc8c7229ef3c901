import {z} from 'zod'
import {IMPORT_PUBLISHING, importWorkflows} from '../../runtime/workflows/importing.js'
import {type WorkflowHeading, workflowHeadings} from '../../store/queries/workflows.js'
import type {ApiParts} from './parts.js'
import {dates, datesOf, flagQuery, jsonObject, type Route, route} from './route.js'

// Moving workflows and credentials in and out, in the formats of n8n's export files.

/** An import is one transaction, and so one request. */
export const MAX_IMPORT_BYTES = 256 * 2 ** 20

const importedWorkflow = z.object({
  id: z.string(),
  name: z.string(),
  active: z.boolean(),
  wasActive: z.boolean(),
  isNew: z.boolean(),
  isUnchanged: z.boolean().describe('Its draft was the same already.'),
})
const credentialHeading = z.object({id: z.string(), name: z.string(), type: z.string()})
const importedCredential = credentialHeading.extend({
  isKnownType: z.boolean().describe('One that is not is stored all the same, for a package that may come later.'),
  keptTokens: z.boolean().describe('The OAuth tokens that were stored are newer than those given, and stay.'),
})
const exportedCredential = credentialHeading.extend({data: z.string(), ...dates})

export type ImportedWorkflow = z.output<typeof importedWorkflow>
export type ImportedCredential = z.output<typeof importedCredential>
export type ExportedCredential = z.output<typeof exportedCredential>

async function headingsById({database}: ApiParts): Promise<Map<string, WorkflowHeading>> {
  return new Map((await database.read(workflowHeadings)).map((heading) => [heading.id, heading]))
}

export const transferRoutes: Route[] = [
  route({
    method: 'POST',
    path: '/import/workflows',
    summary: 'Store exported workflows under their own ids: all of them, or none',
    maxBodyBytes: MAX_IMPORT_BYTES,
    body: z.strictObject({
      workflows: z.array(z.object({file: z.string().describe('What a refusal calls it.'), workflow: jsonObject})),
      publish: z.enum(IMPORT_PUBLISHING).default('unchanged'),
      replaceStaticData: z.boolean().default(false),
    }),
    result: z.array(importedWorkflow),
    async handle({body}, parts) {
      const before = await headingsById(parts)
      const ids = await importWorkflows(body.workflows, body, parts)
      const after = await headingsById(parts)
      return ids.map((id) => ({
        id,
        name: after.get(id)?.name ?? '',
        active: Boolean(after.get(id)?.activeVersionId),
        wasActive: Boolean(before.get(id)?.activeVersionId),
        isNew: !before.has(id),
        isUnchanged: before.get(id)?.versionId === after.get(id)?.versionId,
      }))
    },
  }),
  route({
    method: 'POST',
    path: '/import/credentials',
    summary: "Store exported credentials, plain or encrypted with this instance's key: all of them, or none",
    query: z.strictObject({replaceTokens: flagQuery}),
    body: z.array(
      credentialHeading
        .partial({id: true})
        .extend({data: z.string().or(jsonObject), updatedAt: z.unknown().optional()}),
    ),
    result: z.array(importedCredential),
    handle: ({body, query}, {credentials}) => credentials.import(body, query),
  }),
  route({
    method: 'GET',
    path: '/export/credentials',
    summary:
      "Read every credential, with its fields encrypted with this instance's key; the API key does not open them",
    access: 'secret',
    result: z.array(exportedCredential),
    handle: async (_request, {credentials}) =>
      (await credentials.export()).map(({id, name, type, data, ...row}) => ({id, name, type, data, ...datesOf(row)})),
  }),
]
