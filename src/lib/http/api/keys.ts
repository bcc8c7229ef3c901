import {z} from 'zod'
import type {ApiKeyRow} from '../../store/queries/api-keys.js'
import {isoDate, type Route, route} from './route.js'

const keyRecord = z.object({name: z.string(), readOnly: z.boolean(), createdAt: z.string()})
const newKeyRecord = keyRecord.extend({key: z.string().describe('Given only this once.')})
const keyName = z
  .string()
  .regex(
    /^[\p{L}\p{N}]([\p{L}\p{M}\p{N} ._@-]{0,62}[\p{L}\p{M}\p{N}])?$/u,
    'must be up to 64 letters and digits, with any of " ._@-" between them',
  )

export type KeyRecord = z.output<typeof keyRecord>
export type NewKeyRecord = z.output<typeof newKeyRecord>

function show({name, isReadOnly, createdAt}: ApiKeyRow): KeyRecord {
  return {name, readOnly: isReadOnly === 1, createdAt: isoDate(createdAt)}
}

export const keyRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/keys',
    summary: 'List the named API keys',
    access: 'secret',
    result: z.array(keyRecord),
    handle: async (_request, {apiKeys}) => (await apiKeys.list()).map(show),
  }),
  route({
    method: 'POST',
    path: '/keys',
    summary: 'Create an API key',
    body: z.strictObject({name: keyName, readOnly: z.boolean().default(false)}),
    result: newKeyRecord,
    status: 201,
    async handle({body: {name, readOnly}}, {apiKeys}) {
      const created = await apiKeys.create(name, {isReadOnly: readOnly})
      return {...show(created), key: created.key}
    },
  }),
  route({
    method: 'DELETE',
    path: '/keys/{name}',
    summary: 'Revoke an API key',
    result: keyRecord,
    handle: ({params}, {apiKeys}) => apiKeys.revoke(params.name).then(show),
  }),
]
