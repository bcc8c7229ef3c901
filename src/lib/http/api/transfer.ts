import {z} from 'zod'
import {existingEncryptionKey} from '../../config/home.js'
import {credentialSchema} from '../../nodes/credential-types.js'
import {importCredentials} from '../../runtime/credentials/importing.js'
import {idFrom} from '../../runtime/workflows/folder.js'
import {IMPORT_PUBLISHING, importWorkflows} from '../../runtime/workflows/importing.js'
import {allCredentials} from '../../store/queries/credentials.js'
import {type WorkflowHeading, workflowHeadings} from '../../store/queries/workflows.js'
import {BatonError} from '../../support/errors.js'
import {decryptFields, encryptFields} from '../../support/n8n-cipher.js'
import type {ApiParts} from './parts.js'
import {dates, datesOf, flagQuery, jsonObject, type Route, route} from './route.js'

// Moving workflows and credentials in and out, in the formats of n8n's export files.

/** An import is one transaction, and so one request. */
const MAX_IMPORT_BYTES = 256 * 2 ** 20

const importedWorkflow = z.object({
  id: z.string(),
  name: z.string(),
  active: z.boolean(),
  wasActive: z.boolean(),
  isNew: z.boolean(),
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
      const ids = await importWorkflows(body.workflows, body, parts.workflows)
      const after = await headingsById(parts)
      return ids.map((id) => ({
        id,
        name: after.get(id)?.name ?? '',
        active: Boolean(after.get(id)?.activeVersionId),
        wasActive: Boolean(before.get(id)?.activeVersionId),
        isNew: !before.has(id),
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
    async handle({body, query}, parts) {
      const key = existingEncryptionKey(parts.settings)
      const seen = new Set<string>()
      const arrivals = body.map(({name, type, data, updatedAt, id = idFrom(`${type}\n${name}`)}) => {
        if (seen.has(id))
          throw new BatonError('invalid', 'duplicate-credential', `Credential "${name}" (${id}) is given twice.`)
        seen.add(id)
        return {
          id,
          name,
          type,
          fields: decryptFields({name, data}, key),
          changedAt: Date.parse(`${updatedAt}`) || undefined,
        }
      })
      const known = new Set<string>()
      for (const type of new Set(arrivals.map(({type}) => type)))
        if (await credentialSchema(type, parts.packages)) known.add(type)
      const kept = await importCredentials(arrivals, query, parts)
      return arrivals.map(({id, name, type}) => ({
        id,
        name,
        type,
        isKnownType: known.has(type),
        keptTokens: kept.has(id),
      }))
    },
  }),
  route({
    method: 'GET',
    path: '/export/credentials',
    summary:
      "Read every credential, with its fields encrypted with this instance's key; the API key does not open them",
    result: z.array(exportedCredential),
    async handle(_request, {credentials, database, settings}) {
      const key = existingEncryptionKey(settings)
      return (await database.read(allCredentials)).map((row) => ({
        id: row.id,
        name: row.name,
        type: row.type,
        data: encryptFields(credentials.open(row), key),
        ...datesOf(row),
      }))
    },
  }),
]
