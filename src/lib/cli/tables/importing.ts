import type {Row} from '../../engine/tables.js'
import {BatonError, messageOf} from '../../support/errors.js'
import {type ApiClient, path} from '../api/client.js'
import {LiveView, progressBar} from '../terminal/live-view.js'
import {counted} from '../terminal/wording.js'

/** A write holds up the database's other writers, so a large file goes in several. */
const BATCH_ROWS = 5000
const BATCH_BYTES = 2 ** 20

/** Appends the rows in their order. A failure says how many of them were stored. */
export async function importRows(api: ApiClient, tableId: string, rows: readonly Row[]): Promise<void> {
  const view = new LiveView(process.stderr)
  let stored = 0
  try {
    while (stored < rows.length) {
      const data = batchOf(rows.slice(stored, stored + BATCH_ROWS))
      await api.post(path`/data-tables/${tableId}/rows`, {data})
      stored += data.length
      view.draw([`${progressBar(stored / rows.length)} ${counted(stored, 'row')}`])
    }
  } catch (cause) {
    if (stored === 0) throw cause
    const message = `${messageOf(cause)} The first ${counted(stored, 'row')} of the file went in before that.`
    throw new BatonError('failed', 'partly-imported', message, {cause})
  } finally {
    view.clear()
  }
}

function batchOf(rows: Row[]): Row[] {
  let bytes = 0
  const over = rows.findIndex((row) => {
    bytes += Buffer.byteLength(JSON.stringify(row))
    return bytes > BATCH_BYTES
  })
  return over < 0 ? rows : rows.slice(0, Math.max(over, 1))
}
