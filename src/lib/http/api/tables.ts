import {z} from 'zod'
import type {MeasuredTable} from '../../runtime/data/tables/stored-tables.js'
import {pageOf, pagingOf, pagingQuery} from './paging.js'
import {projectId, type Route, route} from './route.js'
import {
  columnRecord,
  jsonQuery,
  newColumn,
  orderQuery,
  pageAt,
  positionOf,
  type TableRecord,
  tableRecord,
} from './table-schemas.js'

const tableSummary = tableRecord.extend({rowCount: z.number()})
export type TableSummary = z.output<typeof tableSummary>

const index = z.number().int().min(0).optional()
const sortField = z.preprocess(
  (name) => (name === 'size' ? 'sizeBytes' : name),
  z.enum(['name', 'createdAt', 'updatedAt', 'sizeBytes']),
)
const tableFilter = z.strictObject({
  name: z.string().optional(),
  id: z.union([z.string(), z.array(z.string())]).optional(),
  projectId,
})

const show = ({rowCount: _, ...table}: MeasuredTable): TableRecord => table

export const tableRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/data-tables',
    summary: 'List data tables',
    query: z.strictObject({
      ...pagingQuery,
      filter: jsonQuery(tableFilter).optional().describe('JSON, with a part of the `name` or an `id`.'),
      sortBy: orderQuery(sortField)
        .optional()
        .describe('`name`, `createdAt`, `updatedAt` or `size`, as in `name:asc`.'),
    }),
    result: pageOf(tableRecord),
    async handle({query}, {tables}) {
      const {name, id} = query.filter ?? {}
      const paging = pagingOf(query)
      // By a time that writes do not change, so that no table moves between pages.
      const all = await (await tables()).list({name, order: query.sortBy ?? {by: 'createdAt', isDescending: true}})
      const chosen = all.filter((table) => id === undefined || [id].flat().includes(table.id))
      const from = positionOf(paging)
      return pageAt(chosen.slice(from).map(show), paging.limit, (_, at) => from + at + 1)
    },
  }),
  route({
    method: 'GET',
    path: '/data-table-summaries',
    summary: 'List all data tables by name, with their numbers of rows',
    result: z.array(tableSummary),
    handle: async (_, {tables}) => (await tables()).list({order: {by: 'name', isDescending: false}}),
  }),
  route({
    method: 'POST',
    path: '/data-tables',
    summary: 'Create a data table',
    body: z.object({name: z.string(), columns: z.array(newColumn), projectId}),
    result: tableRecord,
    status: 201,
    handle: async ({body}, {tables}) => show(await (await tables()).create(body.name, body.columns)),
  }),
  route({
    method: 'GET',
    path: '/data-tables/{id}',
    summary: 'Get a data table',
    result: tableRecord,
    handle: async ({params: {id}}, {tables}) => show(await (await tables()).get({id})),
  }),
  route({
    method: 'PATCH',
    path: '/data-tables/{id}',
    summary: 'Rename a data table',
    body: z.object({name: z.string()}),
    result: tableRecord,
    handle: async ({params: {id}, body}, {tables}) => show(await (await tables()).rename({id}, body.name)),
  }),
  route({
    method: 'DELETE',
    path: '/data-tables/{id}',
    summary: 'Delete a data table and its rows',
    status: 204,
    handle: async ({params: {id}}, {tables}) => void (await (await tables()).delete({id})),
  }),
  route({
    method: 'GET',
    path: '/data-tables/{id}/columns',
    summary: "List a data table's columns",
    result: z.array(columnRecord),
    handle: async ({params: {id}}, {tables}) => (await (await tables()).get({id})).columns,
  }),
  route({
    method: 'POST',
    path: '/data-tables/{id}/columns',
    summary: 'Add a column',
    body: newColumn.extend({index}),
    result: columnRecord,
    status: 201,
    handle: async ({params: {id}, body}, {tables}) => (await tables()).addColumn({id}, body),
  }),
  route({
    method: 'PATCH',
    path: '/data-tables/{id}/columns/{columnId}',
    summary: 'Rename or move a column',
    body: z
      .strictObject({name: z.string().optional(), index})
      .refine((change) => Object.keys(change).length > 0, 'must have a name or an index'),
    result: columnRecord,
    handle: async ({params: {id, columnId}, body}, {tables}) => (await tables()).changeColumn({id}, columnId, body),
  }),
  route({
    method: 'DELETE',
    path: '/data-tables/{id}/columns/{columnId}',
    summary: 'Delete a column and its values',
    status: 204,
    handle: async ({params: {id, columnId}}, {tables}) => (await tables()).deleteColumn({id}, columnId),
  }),
]
