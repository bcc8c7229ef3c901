import {type StoredTable, saveTable, totalBytes} from '../../../store/queries/tables/catalogue.js'
import type {Dialect} from '../../../store/queries/tables/layout.js'
import type {Query} from '../../../store/sql.js'
import {BatonError} from '../../../support/errors.js'

/** What a cell counts towards the size limit, besides its text. */
export const CELL_BYTES = 8

/** What a query on one table is given. A query that writes has the table locked. */
export interface TableWork {
  readonly table: StoredTable
  readonly dialect: Dialect
  readonly now: number
  readonly maxBytes: number
}

/** Saves what has changed of the table. Only growth is refused, so there is always a way back under the limit. */
export function* save({table, now, maxBytes}: TableWork, changes: Partial<StoredTable>): Query<StoredTable> {
  const changed = {...table, ...changes, updatedAt: now}
  const growth = changed.bytes - table.bytes
  if (growth > 0 && (yield* totalBytes()) + growth > maxBytes) {
    const message = `This does not fit in the ${maxBytes.toLocaleString('en')} bytes that all data tables may hold together. Delete rows, or raise N8N_DATA_TABLES_MAX_SIZE_BYTES.`
    throw new BatonError('invalid', 'tables-full', message)
  }
  yield* saveTable(changed)
  return changed
}
