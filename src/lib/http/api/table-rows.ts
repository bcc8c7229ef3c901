import {z} from 'zod'
import type {Row, RowChange} from '../../engine/tables.js'
import {forbidden} from './access.js'
import {mayHoldLinks} from './link-masking.js'
import {pageOf, pagingOf, pagingQuery} from './paging.js'
import {flagQuery, jsonObject, type Route, route} from './route.js'
import {jsonQuery, orderQuery, pageAt, positionOf, rowFilter, rowRecord} from './table-schemas.js'

const filterQuery = jsonQuery(rowFilter).describe('JSON: `{type, filters: [{columnName, condition, value}]}`.')
const updateBody = z.object({
  filter: rowFilter,
  data: jsonObject,
  returnData: z.boolean().default(false),
  dryRun: z.boolean().default(false),
})
const changeResult = z.union([z.literal(true), z.array(rowRecord)])

const answer = (rows: Row[], {returnData, dryRun}: Partial<RowChange>): true | Row[] =>
  returnData || dryRun ? rows : true

export const tableRowRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/data-tables/{id}/rows',
    summary: "List a data table's rows",
    query: z.strictObject({
      ...pagingQuery,
      filter: filterQuery.optional(),
      sortBy: orderQuery(z.string()).optional().describe('A column, as in `due:desc`.'),
      search: z.string().optional().describe('Text that some column contains, in any case.'),
    }),
    result: pageOf(rowRecord),
    async handle({params: {id}, query, caller}, {tables}) {
      const {filter, search, sortBy: order} = query
      if (caller.isReadOnly && (filter || search || order) && (await mayHoldLinks(await tables(), id)))
        throw forbidden(caller, 'filter, search or sort a table that holds signed links')
      const paging = pagingOf(query)
      const from = positionOf(paging)
      // In the order of ids a cursor holds an id, so that rows which come and go move no other between pages.
      const isById = !order || (order.by === 'id' && !order.isDescending)
      const start = isById ? {afterId: from || undefined} : {order, offset: from}
      const rows = await (await tables()).rows({id}, {filter, search, ...start, limit: paging.limit + 1})
      return pageAt(rows, paging.limit, (row, at) => (isById ? Number(row.id) : from + at + 1))
    },
  }),
  route({
    method: 'POST',
    path: '/data-tables/{id}/rows',
    summary: 'Insert rows: all of them, or none',
    body: z.object({data: z.array(jsonObject).min(1), returnType: z.enum(['count', 'id', 'all']).default('count')}),
    result: z.union([z.object({success: z.literal(true), insertedRows: z.number()}), z.array(rowRecord)]),
    async handle({params: {id}, body: {data, returnType}}, {tables}) {
      const rows = await (await tables()).insert({id}, data)
      if (returnType === 'count') return {success: true as const, insertedRows: rows.length}
      return returnType === 'id' ? rows.map((row) => ({id: Number(row.id)})) : rows
    },
  }),
  route({
    method: 'PATCH',
    path: '/data-tables/{id}/rows/update',
    summary: 'Change the rows that match',
    body: updateBody,
    result: changeResult,
    handle: async ({params: {id}, body}, {tables}) => answer(await (await tables()).update({id}, body), body),
  }),
  route({
    method: 'POST',
    path: '/data-tables/{id}/rows/upsert',
    summary: 'Change the rows that match, or insert one if none does',
    body: updateBody,
    result: changeResult,
    handle: async ({params: {id}, body}, {tables}) => answer(await (await tables()).upsert({id}, body), body),
  }),
  route({
    method: 'DELETE',
    path: '/data-tables/{id}/rows/delete',
    summary: 'Delete the rows that match',
    query: z.strictObject({filter: filterQuery, returnData: flagQuery, dryRun: flagQuery}),
    result: changeResult,
    async handle({params: {id}, query}, {tables}) {
      return answer(await (await tables()).deleteRows({id}, {...query, returnData: query.returnData ?? false}), query)
    },
  }),
  route({
    method: 'DELETE',
    path: '/data-tables/{id}/rows/clear',
    summary: 'Delete all rows',
    result: z.object({deletedCount: z.number()}),
    handle: async ({params: {id}}, {tables}) => ({deletedCount: await (await tables()).clear({id})}),
  }),
]
