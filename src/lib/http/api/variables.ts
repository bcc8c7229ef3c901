import {z} from 'zod'
import {allVariables, removeVariable, saveVariable, type VariableRow} from '../../store/queries/variables.js'
import {BatonError} from '../../support/errors.js'
import {newId} from '../../support/ids.js'
import {pageOf, pageOfAll, pagingOf, pagingQuery} from './paging.js'
import type {ApiParts} from './parts.js'
import {found, projectId, type Route, route} from './route.js'

const variableRecord = z.object({id: z.string(), key: z.string(), value: z.string(), type: z.literal('string')})
const variableBody = z.object({
  key: z
    .string()
    .regex(/^[a-z_]\w{0,49}$/i, 'must be up to 50 letters, digits and underscores, and not start with a digit'),
  value: z.string().max(65_536),
})

const show = (row: VariableRow): z.output<typeof variableRecord> => ({...row, type: 'string'})

async function assertExists(id: string, {database}: ApiParts): Promise<void> {
  found(
    (await database.read(allVariables)).find((row) => row.id === id),
    'variable',
    id,
  )
}

function save(row: VariableRow, {deployment, database}: ApiParts): Promise<void> {
  return deployment.edit(async () => {
    const isTaken = (await database.read(allVariables)).some(({id, key}) => key === row.key && id !== row.id)
    if (isTaken) throw new BatonError('conflict', 'key-taken', `There is already a variable called ${row.key}.`)
    return () => saveVariable(row)
  })
}

export const variableRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/variables',
    summary: 'List the variables that workflows read as $vars',
    query: z.strictObject({...pagingQuery, projectId, state: z.literal('empty').optional()}),
    result: pageOf(variableRecord),
    async handle({query}, {database}) {
      const chosen = (await database.read(allVariables)).filter(({value}) => query.state !== 'empty' || !value)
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
    async handle({body}, parts) {
      const row = {id: newId(), ...body}
      await save(row, parts)
      return show(row)
    },
  }),
  route({
    method: 'PUT',
    path: '/variables/{id}',
    summary: 'Change a variable',
    body: variableBody,
    status: 204,
    async handle({params: {id}, body}, parts) {
      await assertExists(id, parts)
      await save({id, ...body}, parts)
    },
  }),
  route({
    method: 'DELETE',
    path: '/variables/{id}',
    summary: 'Delete a variable',
    status: 204,
    async handle({params: {id}}, parts) {
      await assertExists(id, parts)
      await parts.deployment.edit(async () => () => removeVariable(id))
    },
  }),
]
