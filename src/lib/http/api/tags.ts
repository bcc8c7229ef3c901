import {z} from 'zod'
import type {TagRow} from '../../store/queries/tags.js'
import {pageOf, pageOfAll, pagingOf, pagingQuery} from './paging.js'
import {dates, datesOf, type Route, route} from './route.js'

export const tagRecord = z.object({id: z.string(), name: z.string(), ...dates})
const tagBody = z.strictObject({name: z.string().min(1).max(128)})

export function showTag(row: TagRow): z.output<typeof tagRecord> {
  return {id: row.id, name: row.name, ...datesOf(row)}
}

export const tagRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/tags',
    summary: 'List tags',
    query: z.strictObject(pagingQuery),
    result: pageOf(tagRecord),
    handle: async ({query}, {tags}) => pageOfAll((await tags.list()).map(showTag), pagingOf(query)),
  }),
  route({
    method: 'POST',
    path: '/tags',
    summary: 'Create a tag',
    body: tagBody,
    result: tagRecord,
    status: 201,
    handle: ({body}, {tags}) => tags.create(body.name).then(showTag),
  }),
  route({
    method: 'GET',
    path: '/tags/{id}',
    summary: 'Read a tag',
    result: tagRecord,
    handle: ({params}, {tags}) => tags.find(params.id).then(showTag),
  }),
  route({
    method: 'PUT',
    path: '/tags/{id}',
    summary: 'Rename a tag',
    body: tagBody,
    result: tagRecord,
    handle: ({params, body}, {tags}) => tags.rename(params.id, body.name).then(showTag),
  }),
  route({
    method: 'DELETE',
    path: '/tags/{id}',
    summary: 'Delete a tag',
    result: tagRecord,
    handle: ({params}, {tags}) => tags.delete(params.id).then(showTag),
  }),
]
