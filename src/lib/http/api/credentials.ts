import {z} from 'zod'
import type {CredentialRow} from '../../store/queries/credentials.js'
import {found} from '../../support/errors.js'
import {pageOf, pageOfAll, pagingOf, pagingQuery} from './paging.js'
import {dates, datesOf, jsonObject, type Route, route} from './route.js'

/** A credential's fields are never part of an answer. */
const credentialRecord = z.object({id: z.string(), name: z.string(), type: z.string(), ...dates})
const credentialBody = z.object({name: z.string().min(1).max(128), type: z.string(), data: jsonObject})

const setCredential = credentialRecord.extend({
  change: z.enum(['added', 'changed', 'unchanged']),
  needsSignIn: z.boolean().describe('It is an OAuth2 credential that has no tokens, and cannot get its own.'),
})
const credentialUser = z.object({id: z.string(), name: z.string()})

export type CredentialRecord = z.output<typeof credentialRecord>
export type SetCredential = z.output<typeof setCredential>
export type CredentialUser = z.output<typeof credentialUser>

const show = (row: CredentialRow): CredentialRecord => ({
  id: row.id,
  name: row.name,
  type: row.type,
  ...datesOf(row),
})

export const credentialRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/credentials',
    summary: 'List credentials',
    query: z.strictObject(pagingQuery),
    result: pageOf(credentialRecord),
    handle: async ({query}, {credentials}) => pageOfAll((await credentials.list()).map(show), pagingOf(query)),
  }),
  route({
    method: 'POST',
    path: '/credentials',
    summary: 'Store a credential',
    body: credentialBody,
    result: credentialRecord,
    handle: ({body}, {credentials}) => credentials.create(body).then(show),
  }),
  route({
    method: 'PUT',
    path: '/credentials',
    summary: 'Store a credential, or change the given fields of the one with this name and type',
    body: credentialBody,
    result: setCredential,
    async handle({body}, {credentials}) {
      const {row, ...outcome} = await credentials.set(body)
      return {...show(row), ...outcome}
    },
  }),
  route({
    method: 'GET',
    path: '/credentials/{id}/workflows',
    summary: 'List the published workflows that use a credential',
    result: z.array(credentialUser),
    handle: ({params}, {credentials}) => credentials.usersOf(params.id),
  }),
  route({
    method: 'GET',
    path: '/credentials/{id}',
    summary: "Read a credential's name and type",
    result: credentialRecord,
    handle: ({params}, {credentials}) => credentials.find(params.id).then(show),
  }),
  route({
    method: 'PATCH',
    path: '/credentials/{id}',
    summary: 'Rename a credential or replace its fields; with isPartialData, only those given',
    body: credentialBody.partial().extend({isPartialData: z.boolean().optional()}),
    result: credentialRecord,
    handle: ({params, body}, {credentials}) => credentials.update(params.id, body).then(show),
  }),
  route({
    method: 'DELETE',
    path: '/credentials/{id}',
    summary: 'Delete a credential',
    result: credentialRecord,
    handle: ({params}, {credentials}) => credentials.delete(params.id).then(show),
  }),
  route({
    method: 'GET',
    path: '/credentials/schema/{type}',
    summary: 'Describe the fields of a credential type, as JSON Schema',
    result: z.unknown(),
    handle: async ({params: {type}}, {credentials}) =>
      z.toJSONSchema(found(await credentials.schemaOf(type), 'credential type', type), {unrepresentable: 'any'}),
  }),
]
