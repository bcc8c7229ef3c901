import {createWriteStream} from 'node:fs'
import {mkdir, rename, rm} from 'node:fs/promises'
import {dirname} from 'node:path'
import {pipeline} from 'node:stream/promises'
import {type Row, SYSTEM_COLUMNS} from '../../engine/tables.js'
import type {Page} from '../../http/api/paging.js'
import type {TableSummary} from '../../http/api/tables.js'
import {writeCsv} from '../../nodes/formats/tables/write-csv.js'
import {BatonError, codeOf, messageOf} from '../../support/errors.js'
import {escapeControls} from '../../support/log.js'
import {type ApiClient, path} from '../api/client.js'
import {LiveView, progressBar} from '../terminal/live-view.js'
import {counted} from '../terminal/wording.js'
import {writeCell} from './csv-cells.js'

const PAGE = 250

/** The table as CSV, a page at a time. Only the first piece has the byte order mark. */
async function* csvOf(
  api: ApiClient,
  {id, columns}: TableSummary,
  onPage: (count: number) => void = () => {},
): AsyncGenerator<string> {
  const names = [...columns.map(({name}) => name), ...SYSTEM_COLUMNS]
  yield `${writeCsv([names], ',')}\n`
  for (let cursor: string | null = ''; cursor !== null; ) {
    const page: Page<Row> = await api.get(path`/data-tables/${id}/rows`, {cursor, limit: PAGE})
    const grid = page.data.map((row) => names.map((name) => writeCell(row[name] ?? null)))
    if (grid.length > 0) yield `${writeCsv(grid, ',').toString().slice(1)}\n`
    onPage(grid.length)
    cursor = page.nextCursor
  }
}

/** A terminal gets no control character that could steer it, and a reader that has left is no error. */
export async function exportToStdout(api: ApiClient, table: TableSummary): Promise<void> {
  async function* pieces(): AsyncGenerator<string> {
    for await (const piece of csvOf(api, table))
      yield process.stdout.isTTY ? piece.replace(/[^\n]+/g, escapeControls) : piece
  }
  await pipeline(pieces, process.stdout, {end: false}).catch(
    (error) => codeOf(error) === 'EPIPE' || Promise.reject(error),
  )
}

/** The file appears whole or not at all, and only its owner can read it. Gives the number of rows. */
export async function exportToFile(api: ApiClient, table: TableSummary, file: string): Promise<number> {
  const view = new LiveView(process.stderr)
  const draft = `${file}.${process.pid}.tmp`
  let written = 0
  const onPage = (count: number): void => {
    written += count
    view.draw([`${progressBar(written / (table.rowCount || 1))} ${counted(written, 'row')}`])
  }
  try {
    await mkdir(dirname(file), {recursive: true})
    await pipeline(csvOf(api, table, onPage), createWriteStream(draft, {mode: 0o600}))
    await rename(draft, file)
    return written
  } catch (cause) {
    await rm(draft, {force: true}).catch(() => {})
    if (cause instanceof BatonError) throw cause
    throw new BatonError('failed', 'unwritable-file', `${file}: cannot be written (${messageOf(cause)})`, {cause})
  } finally {
    view.clear()
  }
}
