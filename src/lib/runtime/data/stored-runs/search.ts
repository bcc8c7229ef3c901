import {setImmediate as nextTurn, setTimeout as sleep} from 'node:timers/promises'
import type {Database} from '../../../store/database.js'
import type {ExecutionRow} from '../../../store/execution-row.js'
import {type ExecutionFilter, list} from '../../../store/queries/finding.js'
import {storedSizes, storedTexts} from '../../../store/queries/texts.js'
import {patternOf, type Sought} from './matching.js'
import type {StoredRuns} from './stored-runs.js'

// SQLite reads on the event loop, so a search reads a slice at a time and lets other work in between.
const SLICE_ROWS = 200
const SLICE_BYTES = 2 ** 20
const REST_MS = 1
/** After this long a search gives what it has, so that its matches are seen as they are found. */
const PAGE_MS = 100

export interface ExecutionSearch extends ExecutionFilter, Pick<Sought, 'skipsSignatures'> {
  /** Text in its items or errors. */
  readonly search?: string
}

export interface Found {
  /** Newest first. A search for text may give fewer than were asked for, or none, and still have more to look at. */
  readonly rows: ExecutionRow[]
  /** The `before` with which to go on, unless this is all. */
  readonly next?: string
}

export interface SearchParts {
  readonly database: Database
  readonly storedRuns: StoredRuns
}

export async function findExecutions(filter: ExecutionSearch, limit: number, parts: SearchParts): Promise<Found> {
  const {search: text, skipsSignatures} = filter
  if (text) return searchText({text, skipsSignatures}, filter, limit, parts)
  const rows = await parts.database.read(() => list(filter, limit + 1))
  return {rows: rows.slice(0, limit), next: rows.length > limit ? rows[limit - 1]?.id : undefined}
}

async function searchText(sought: Sought, filter: ExecutionFilter, limit: number, parts: SearchParts): Promise<Found> {
  const endsAt = performance.now() + PAGE_MS
  const rows: ExecutionRow[] = []
  for await (const [row, isMatch] of judged(sought, filter, parts)) {
    if (isMatch) rows.push(row)
    if (rows.length === limit || performance.now() > endsAt) return {rows, next: row.id}
  }
  return {rows}
}

/** Gives each match, and the last row of each slice. Only a run whose stored JSON holds the text is decoded. */
async function* judged(
  sought: Sought,
  filter: ExecutionFilter,
  {database, storedRuns}: SearchParts,
): AsyncGenerator<[row: ExecutionRow, isMatch: boolean]> {
  const asStored = patternOf(JSON.stringify(sought.text).slice(1, -1))
  for await (const {rows, isLarge} of slices(filter, database)) {
    const texts = isLarge ? [] : await database.read(() => storedTexts(rows.map(({id}) => id)))
    const likely = new Set(texts.filter((stored) => asStored.test(stored.text)).map(({id}) => id))
    for (const row of rows) {
      if (!isLarge && !likely.has(row.id) && row !== rows.at(-1)) continue
      const reading = isLarge || likely.has(row.id) ? await storedRuns.read('holds', row.id, sought) : undefined
      yield [row, reading?.result === true]
      await nextTurn()
    }
    // A call takes many turns of the event loop, and should not wait for a slice in each.
    await sleep(REST_MS)
  }
}

/** A row that is larger than a slice comes alone. */
async function* slices(
  filter: ExecutionFilter,
  database: Database,
): AsyncGenerator<{rows: ExecutionRow[]; isLarge: boolean}> {
  for (let {before} = filter; ; ) {
    const candidates = await database.read(() => list({...filter, before}, SLICE_ROWS))
    const sizes = await database.read(() => storedSizes(candidates.map(({id}) => id)))
    const bytesOf = new Map(sizes.map(({id, bytes}) => [id, bytes]))
    let [rows, bytes]: [ExecutionRow[], number] = [[], 0]
    for (const row of candidates) {
      const size = bytesOf.get(row.id) ?? 0
      if (rows.length > 0 && bytes + size > SLICE_BYTES) {
        yield {rows, isLarge: bytes > SLICE_BYTES}
        ;[rows, bytes] = [[], 0]
      }
      rows.push(row)
      bytes += size
    }
    if (rows.length > 0) yield {rows, isLarge: bytes > SLICE_BYTES}
    if (candidates.length < SLICE_ROWS) return
    before = candidates.at(-1)?.id
  }
}
