import {z} from 'zod'
import type {VariableRow} from '../../store/queries/variables.js'
import {pageOf, pageOfAll, pagingOf, pagingQuery} from './paging.js'
import {projectId, type Route, route} from './route.js'

const variableRecord = z.object({id: z.string(), key: z.string(), value: z.string(), type: z.literal('string')})
const variableBody = z.object({
  key: z
    .string()
    .regex(/^[a-z_]\w{0,49}$/i, 'must be up to 50 letters, digits and underscores, and not start with a digit'),
  value: z.string().max(65_536),
})

const show = (row: VariableRow): z.output<typeof variableRecord> => ({...row, type: 'string'})

export const variableRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/variables',
    summary: 'List the variables that workflows read as $vars',
    query: z.strictObject({...pagingQuery, projectId, state: z.literal('empty').optional()}),
    result: pageOf(variableRecord),
    async handle({query}, {variables}) {
      const chosen = (await variables.list()).filter(({value}) => query.state !== 'empty' || !value)
      return pageOfAll(chosen.map(show), pagingOf(query))
    },
  }),
  route({
    method: 'POST',
    path: '/variables',
    summary: 'Create a variable',
    body: variableBody,
    result: variableRecord,
    status: 201,
    handle: ({body}, {variables}) => variables.create(body).then(show),
  }),
  route({
    method: 'PUT',
    path: '/variables/{id}',
    summary: 'Change a variable',
    body: variableBody,
    status: 204,
    handle: ({params, body}, {variables}) => variables.update(params.id, body),
  }),
  route({
    method: 'DELETE',
    path: '/variables/{id}',
    summary: 'Delete a variable',
    status: 204,
    handle: ({params}, {variables}) => variables.delete(params.id),
  }),
]
