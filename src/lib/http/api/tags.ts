import {z} from 'zod'
import {allTags, removeTag, saveTag, type TagRow} from '../../store/queries/tags.js'
import {BatonError} from '../../support/errors.js'
import {newId} from '../../support/ids.js'
import {pageOf, pageOfAll, pagingOf, pagingQuery} from './paging.js'
import type {ApiParts} from './parts.js'
import {dates, datesOf, found, type Route, route} from './route.js'

export const tagRecord = z.object({id: z.string(), name: z.string(), ...dates})
const tagBody = z.strictObject({name: z.string().min(1).max(128)})

export function showTag(row: TagRow): z.output<typeof tagRecord> {
  return {id: row.id, name: row.name, ...datesOf(row)}
}

async function findTag(id: string, {database}: ApiParts): Promise<TagRow> {
  return found(
    (await database.read(allTags)).find((tag) => tag.id === id),
    'tag',
    id,
  )
}

async function save(row: TagRow, {deployment, database}: ApiParts): Promise<z.output<typeof tagRecord>> {
  await deployment.edit(async () => {
    const isTaken = (await database.read(allTags)).some(({id, name}) => name === row.name && id !== row.id)
    if (isTaken) throw new BatonError('conflict', 'name-taken', `There is already a tag called "${row.name}".`)
    return () => saveTag(row)
  })
  return showTag(row)
}

export const tagRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/tags',
    summary: 'List tags',
    query: z.strictObject(pagingQuery),
    result: pageOf(tagRecord),
    handle: async ({query}, {database}) => pageOfAll((await database.read(allTags)).map(showTag), pagingOf(query)),
  }),
  route({
    method: 'POST',
    path: '/tags',
    summary: 'Create a tag',
    body: tagBody,
    result: tagRecord,
    status: 201,
    handle: ({body}, parts) => save({...body, id: newId(), createdAt: Date.now(), updatedAt: Date.now()}, parts),
  }),
  route({
    method: 'GET',
    path: '/tags/{id}',
    summary: 'Read a tag',
    result: tagRecord,
    handle: async ({params}, parts) => showTag(await findTag(params.id, parts)),
  }),
  route({
    method: 'PUT',
    path: '/tags/{id}',
    summary: 'Rename a tag',
    body: tagBody,
    result: tagRecord,
    handle: async ({params, body}, parts) =>
      save({...(await findTag(params.id, parts)), ...body, updatedAt: Date.now()}, parts),
  }),
  route({
    method: 'DELETE',
    path: '/tags/{id}',
    summary: 'Delete a tag',
    result: tagRecord,
    async handle({params: {id}}, parts) {
      const row = await findTag(id, parts)
      await parts.deployment.edit(async () => () => removeTag(id))
      return showTag(row)
    },
  }),
]
