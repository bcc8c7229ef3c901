import type {TableReference} from '../../../engine/tables.js'
import {type StoredTable, tablesNamed, tableWithId} from '../../../store/queries/tables/catalogue.js'
import type {Query} from '../../../store/sql.js'
import {BatonError} from '../../../support/errors.js'
import {quoted} from './cells.js'

/** By its id, else by its very name, else by the one name that differs only in case. */
export function* findTable({id, name}: TableReference, locks: boolean): Query<StoredTable> {
  const withId = id ? yield* tableWithId(id, locks) : undefined
  if (withId) return withId
  const named = name ? yield* tablesNamed(name, locks) : []
  const found = named.length === 1 ? named[0] : named.find((each) => each.name === name?.trim())
  if (found) return found
  if (named.length > 0) {
    const names = named.map((each) => quoted(each.name)).join(' or ')
    throw new BatonError('conflict', 'ambiguous-name', `The data table could be ${names}. Give its exact name.`)
  }
  const sought = [id && `the id ${quoted(id)}`, name && `the name ${quoted(name)}`].filter(Boolean).join(' or ')
  throw new BatonError('notFound', 'no-table', sought ? `No data table has ${sought}.` : 'No data table was named.')
}
