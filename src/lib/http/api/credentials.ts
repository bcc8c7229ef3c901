import {z} from 'zod'
import {credentialSchema} from '../../nodes/credential-types.js'
import {CREDENTIAL_HINT} from '../../nodes/packages.js'
import {
  allCredentials,
  type CredentialRow,
  findCredential,
  removeCredential,
  saveCredential,
} from '../../store/queries/credentials.js'
import {BatonError} from '../../support/errors.js'
import {newId} from '../../support/ids.js'
import type {JsonObject} from '../../support/json.js'
import {pageOf, pageOfAll, pagingOf, pagingQuery} from './paging.js'
import type {ApiParts} from './parts.js'
import {dates, datesOf, found, jsonObject, type Route, route, validate} from './route.js'

/** A credential's fields are never part of an answer. */
const credentialRecord = z.object({id: z.string(), name: z.string(), type: z.string(), ...dates})
const credentialBody = z.object({name: z.string().min(1).max(128), type: z.string(), data: jsonObject})

const show = (row: CredentialRow): z.output<typeof credentialRecord> => ({
  id: row.id,
  name: row.name,
  type: row.type,
  ...datesOf(row),
})

async function find(id: string, {database}: ApiParts): Promise<CredentialRow> {
  return found(await database.read(() => findCredential(id)), 'credential', id)
}

async function checked(type: string, data: JsonObject, {packages}: ApiParts): Promise<JsonObject> {
  const schema = await credentialSchema(type, packages)
  if (!schema)
    throw new BatonError(
      'invalid',
      'unknown-credential-type',
      `There is no credential type ${type}; ${CREDENTIAL_HINT}.`,
    )
  validate(schema, data, 'request/body/data')
  return data
}

export const credentialRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/credentials',
    summary: 'List credentials',
    query: z.strictObject(pagingQuery),
    result: pageOf(credentialRecord),
    handle: async ({query}, {database}) => pageOfAll((await database.read(allCredentials)).map(show), pagingOf(query)),
  }),
  route({
    method: 'POST',
    path: '/credentials',
    summary: 'Store a credential',
    body: credentialBody,
    result: credentialRecord,
    async handle({body: {name, type, data}}, parts) {
      const {credentials, deployment} = parts
      const fields = await checked(type, data, parts)
      const [id, now] = [newId(), Date.now()]
      const row = {id, name, type, createdAt: now, updatedAt: now, sealed: credentials.seal(id, fields)}
      await deployment.edit(async () => () => saveCredential(row))
      return show(row)
    },
  }),
  route({
    method: 'GET',
    path: '/credentials/{id}',
    summary: "Read a credential's name and type",
    result: credentialRecord,
    handle: async ({params}, parts) => show(await find(params.id, parts)),
  }),
  route({
    method: 'PATCH',
    path: '/credentials/{id}',
    summary: 'Rename a credential or replace its fields; with isPartialData, only those given',
    body: credentialBody.partial().extend({isPartialData: z.boolean().optional()}),
    result: credentialRecord,
    async handle({params: {id}, body}, parts) {
      const {credentials, deployment} = parts
      await deployment.edit(async () => {
        const stored = await find(id, parts)
        const {name = stored.name, type = stored.type, data, isPartialData} = body
        if (type !== stored.type && !data)
          throw new BatonError('invalid', 'invalid-request', 'A new type needs new data.')
        const kept = isPartialData ? credentials.open(stored) : {}
        const sealed = data ? credentials.seal(id, {...kept, ...(await checked(type, data, parts))}) : stored.sealed
        return () => saveCredential({...stored, name, type, sealed, updatedAt: Date.now()})
      })
      return show(await find(id, parts))
    },
  }),
  route({
    method: 'DELETE',
    path: '/credentials/{id}',
    summary: 'Delete a credential',
    result: credentialRecord,
    async handle({params: {id}}, parts) {
      const row = await find(id, parts)
      await parts.deployment.edit(async () => () => removeCredential(id))
      return show(row)
    },
  }),
  route({
    method: 'GET',
    path: '/credentials/schema/{type}',
    summary: 'Describe the fields of a credential type, as JSON Schema',
    result: z.unknown(),
    handle: async ({params: {type}}, {packages}) =>
      z.toJSONSchema(found(await credentialSchema(type, packages), 'credential type', type), {unrepresentable: 'any'}),
  }),
]
