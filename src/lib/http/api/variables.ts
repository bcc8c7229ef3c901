import {z} from 'zod'
import type {VariableRow} from '../../store/queries/variables.js'
import {MAX_VARIABLE_LENGTH, VARIABLE_KEY, VARIABLE_KEY_RULE} from '../../workflow/variables.js'
import {pageOf, pageOfAll, pagingOf, pagingQuery} from './paging.js'
import {projectId, type Route, route} from './route.js'

const variableRecord = z.object({id: z.string(), key: z.string(), value: z.string(), type: z.literal('string')})
const variableBody = z.object({
  key: z.string().regex(VARIABLE_KEY, VARIABLE_KEY_RULE),
  value: z.string().max(MAX_VARIABLE_LENGTH),
})
const setVariable = z.object({key: z.string(), change: z.enum(['added', 'changed', 'unchanged'])})

export type VariableRecord = z.output<typeof variableRecord>
export type SetVariable = z.output<typeof setVariable>

const show = (row: VariableRow): VariableRecord => ({...row, type: 'string'})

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
    path: '/variables',
    summary: 'Create or change variables by their keys: all of them, or none',
    body: z.array(variableBody),
    result: z.array(setVariable),
    handle: ({body}, {variables}) => variables.set(body),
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
