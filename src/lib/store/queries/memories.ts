// A memory is a chat session or a vector store: one row, and its entries. Dropping one only takes its digest away, so
// that no write waits for a large one to be deleted. The leader deletes the entries afterwards, in batches.

import type {MemoryKind} from '../../config/memory.js'
import {change, type Query, row, rows} from '../sql.js'

export interface MemoryName {
  readonly kind: MemoryKind
  /** Of its key, which may be any text. */
  readonly digest: string
}

export interface NewMemory extends MemoryName {
  /** What the log calls it. */
  readonly label: string
  /** The workflow that it is deleted with. */
  readonly workflowId: string | null
  readonly dimensions: number
}

export interface MemoryRow {
  readonly id: number
  readonly nextPosition: number
  readonly dimensions: number
  readonly bytes: number
  readonly usedAt: number
}

export interface Entry {
  readonly json: string
  readonly vector?: Buffer
}

const COLUMNS = 'id, next_position AS "nextPosition", dimensions, bytes, used_at AS "usedAt"'

export function sizeOf({json, vector}: Entry): number {
  return Buffer.byteLength(json) + (vector?.length ?? 0)
}

export function findMemory({kind, digest}: MemoryName): Query<MemoryRow | undefined> {
  return row(`SELECT ${COLUMNS} FROM baton_memory WHERE kind = ? AND digest = ?`, kind, digest)
}

/** Makes it if there is none. Run it in a transaction of its own, which then keeps other writers of this memory out. */
export function* lockMemory({kind, digest, label, workflowId, dimensions}: NewMemory, now: number): Query<MemoryRow> {
  const locked = yield* row<MemoryRow>(
    `INSERT INTO baton_memory (kind, digest, label, workflow_id, dimensions, used_at) VALUES (?, ?, ?, ?, ?, ?)
     ON CONFLICT (kind, digest) DO UPDATE
     SET used_at = excluded.used_at, workflow_id = coalesce(baton_memory.workflow_id, excluded.workflow_id)
     RETURNING ${COLUMNS}`,
    kind,
    digest,
    label,
    workflowId,
    dimensions,
    now,
  )
  return locked as MemoryRow
}

export function noteUse(id: number, now: number): Query<number> {
  return change('UPDATE baton_memory SET used_at = ? WHERE id = ?', now, id)
}

export function dropMemory(id: number): Query<number> {
  return change('UPDATE baton_memory SET digest = NULL WHERE id = ?', id)
}

export function dropMemoriesOf(workflowId: string): Query<number> {
  return change('UPDATE baton_memory SET digest = NULL WHERE workflow_id = ?', workflowId)
}

export function* totalBytes(kind: MemoryKind): Query<number> {
  const sql = 'SELECT CAST(sum(bytes) AS BIGINT) AS bytes FROM baton_memory WHERE kind = ? AND digest IS NOT NULL'
  return (yield* row<{bytes: number | null}>(sql, kind))?.bytes ?? 0
}

export function* append({id, nextPosition}: MemoryRow, entries: readonly Entry[]): Query<void> {
  let total = 0
  for (const [index, entry] of entries.entries()) {
    const bytes = sizeOf(entry)
    total += bytes
    const sql = 'INSERT INTO baton_memory_entry (memory_id, position, bytes, vector, content) VALUES (?, ?, ?, ?, ?)'
    yield* change(sql, id, nextPosition + index, bytes, entry.vector ?? null, entry.json)
  }
  const sql = 'UPDATE baton_memory SET next_position = next_position + ?, bytes = bytes + ? WHERE id = ?'
  yield* change(sql, entries.length, total, id)
}

export function* removeEntries(id: number, positions: readonly number[]): Query<void> {
  if (positions.length === 0) return
  const sql = 'DELETE FROM baton_memory_entry WHERE memory_id = ? AND position IN (...?) RETURNING bytes'
  const removed = yield* rows<{bytes: number}>(sql, id, positions)
  const total = removed.reduce((sum, {bytes}) => sum + bytes, 0)
  yield* change('UPDATE baton_memory SET bytes = bytes - ? WHERE id = ?', total, id)
}

/** Newest first. */
export function entrySizes(id: number): Query<{position: number; bytes: number}[]> {
  return rows('SELECT position, bytes FROM baton_memory_entry WHERE memory_id = ? ORDER BY position DESC', id)
}

/** Newest first. */
export function lastEntries(id: number, limit: number): Query<{position: number; json: string}[]> {
  const sql =
    'SELECT position, content AS json FROM baton_memory_entry WHERE memory_id = ? ORDER BY position DESC LIMIT ?'
  return rows(sql, id, limit)
}

export function entriesAt(id: number, positions: readonly number[]): Query<{position: number; json: string}[]> {
  const sql = 'SELECT position, content AS json FROM baton_memory_entry WHERE memory_id = ? AND position IN (...?)'
  return rows(sql, id, positions)
}

export function vectorsBetween(id: number, from: number, before: number): Query<{vector: Buffer}[]> {
  const sql =
    'SELECT vector FROM baton_memory_entry WHERE memory_id = ? AND position >= ? AND position < ? ORDER BY position'
  return rows(sql, id, from, before)
}

export interface Unused {
  readonly id: number
  readonly bytes: number
  readonly usedAt: number
}

/** Those that were last used before a time, the longest unused first. */
export function unusedSince(kind: MemoryKind, time: number, limit: number): Query<Unused[]> {
  return rows(
    `SELECT id, bytes, used_at AS "usedAt" FROM baton_memory
     WHERE kind = ? AND digest IS NOT NULL AND used_at < ? ORDER BY used_at LIMIT ?`,
    kind,
    time,
    limit,
  )
}

/** Spares those that have been used since they were found, and gives the labels of the others. */
export function* dropUnused(found: readonly Unused[]): Query<string[]> {
  const dropped = yield* rows<{label: string}>(
    'UPDATE baton_memory SET digest = NULL WHERE id IN (...?) AND used_at <= ? RETURNING label',
    found.map(({id}) => id),
    Math.max(...found.map(({usedAt}) => usedAt)),
  )
  return dropped.map(({label}) => label)
}

export function* droppedMemories(limit: number): Query<number[]> {
  return (yield* rows<{id: number}>('SELECT id FROM baton_memory WHERE digest IS NULL LIMIT ?', limit)).map(
    ({id}) => id,
  )
}

/** Deletes some entries of dropped memories, or with the last of them, their rows too. */
export function* deleteDropped(ids: readonly number[], limit: number): Query<void> {
  const deleted = yield* change(
    `DELETE FROM baton_memory_entry WHERE (memory_id, position) IN
     (SELECT memory_id, position FROM baton_memory_entry WHERE memory_id IN (...?) LIMIT ?)`,
    ids,
    limit,
  )
  if (deleted < limit) yield* change('DELETE FROM baton_memory WHERE id IN (...?)', ids)
}
