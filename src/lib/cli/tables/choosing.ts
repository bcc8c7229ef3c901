import {Args} from '@oclif/core'
import {COLUMN_TYPES, type NewColumn} from '../../engine/tables.js'
import type {TableSummary} from '../../http/api/tables.js'
import {BatonError} from '../../support/errors.js'
import {suggestion} from '../../support/suggestion.js'
import type {ApiClient} from '../api/client.js'
import {wrongUsage} from '../bases/base-command.js'
import {pick} from '../terminal/prompts.js'
import {plain} from '../terminal/style.js'

/** Completion knows it by the name `table`. */
export const tableArg = Args.string({description: 'The name or id of a data table', ignoreStdin: true})

export function allTables(api: ApiClient): Promise<TableSummary[]> {
  return api.get('/data-table-summaries')
}

export function findTable(all: readonly TableSummary[], given: string): TableSummary | undefined {
  const fold = (name: string): string => name.normalize().trim().toLowerCase()
  const exact = all.find(({id}) => id === given) ?? all.find(({name}) => name === given)
  const alike = all.filter(({name}) => fold(name) === fold(given))
  if (exact || alike.length < 2) return exact ?? alike[0]
  const names = alike.map(({name}) => `"${name}"`).join(' or ')
  throw new BatonError('conflict', 'ambiguous-name', `The data table could be ${names}. Give its exact name.`)
}

export async function noSuchTable(all: readonly TableSummary[], given: string, advice = ''): Promise<BatonError> {
  const hint = await suggestion(
    given,
    all.map(({name}) => name),
  )
  return new BatonError('notFound', 'no-table', `There is no data table "${given}".${hint || advice}`)
}

/** Finds a table by its id or name, and offers a list when neither was given. */
export async function chooseTable(api: ApiClient, given: string | undefined): Promise<TableSummary> {
  const all = await allTables(api)
  if (given) return findTable(all, given) ?? Promise.reject(await noSuchTable(all, given))
  if (all.length === 0) throw new BatonError('notFound', 'no-table', 'There is no data table to choose from.')
  return pick(
    'Which table?',
    all.map((value) => ({value, name: plain(value.name)})),
  )
}

/** `name:type`, or a name alone for a string. */
export function parseColumn(given: string): NewColumn {
  const [name = '', spelled = 'string', ...rest] = given.split(':')
  const type = COLUMN_TYPES.find((each) => each === spelled.toLowerCase())
  if (type && rest.length === 0) return {name, type}
  throw wrongUsage(`"${given}" is not NAME:TYPE. The types are ${COLUMN_TYPES.join(', ')}.`)
}

export function columnsInWords(columns: readonly NewColumn[]): string {
  return columns.map(({name, type}) => `${name}:${type}`).join(' ')
}
