import {change, type Query, row, rows} from '../sql.js'

export function* register(id: string, checkAt: number, executionId?: string): Query<void> {
  yield* change('INSERT INTO baton_file (id, check_at) VALUES (?, ?)', id, checkAt)
  if (executionId) yield* noteUses(executionId, [id])
}

export function* noteUses(executionId: string, fileIds: readonly string[]): Query<void> {
  for (const fileId of fileIds) {
    yield* change(
      'INSERT INTO baton_file_use (execution_id, file_id) VALUES (?, ?) ON CONFLICT DO NOTHING',
      executionId,
      fileId,
    )
  }
}

/** The files are looked at again at `checkAt`, which leaves time for a download that is just starting. */
export function* releaseUses(executionIds: readonly number[], checkAt: number): Query<void> {
  const released = yield* rows<{id: string}>(
    'DELETE FROM baton_file_use WHERE execution_id IN (...?) RETURNING file_id AS id',
    executionIds,
  )
  const ids = released.map(({id}) => id)
  if (ids.length) yield* checkAgainAt(ids, checkAt)
}

export function checkAgainAt(ids: readonly string[], checkAt: number): Query<number> {
  return change('UPDATE baton_file SET check_at = ? WHERE id IN (...?)', checkAt, ids)
}

export function* isRegistered(id: string): Query<boolean> {
  return (yield* row('SELECT 1 FROM baton_file WHERE id = ?', id)) !== undefined
}

/** Looks at the files that are due. Those in use are not looked at again until an execution lets go of them. */
export function* findUnused(now: number, limit: number): Query<{checked: number; unused: string[]}> {
  const due = yield* rows<{id: string; uses: number}>(
    `SELECT id, (SELECT count(*) FROM baton_file_use WHERE file_id = baton_file.id) AS uses
     FROM baton_file WHERE check_at <= ? LIMIT ?`,
    now,
    limit,
  )
  const used = due.filter(({uses}) => uses > 0).map(({id}) => id)
  if (used.length)
    yield* change('UPDATE baton_file SET check_at = NULL WHERE id IN (...?) AND check_at <= ?', used, now)
  return {checked: due.length, unused: due.filter(({uses}) => uses === 0).map(({id}) => id)}
}

export function* forget(ids: readonly string[]): Query<void> {
  yield* change('DELETE FROM baton_file_chunk WHERE file_id IN (...?)', ids)
  yield* change('DELETE FROM baton_file WHERE id IN (...?)', ids)
}

export function addChunk(id: string, position: number, content: Buffer): Query<number> {
  return change('INSERT INTO baton_file_chunk (file_id, position, content) VALUES (?, ?, ?)', id, position, content)
}

export function* chunk(id: string, position: number): Query<Buffer | undefined> {
  const sql = 'SELECT content FROM baton_file_chunk WHERE file_id = ? AND position = ?'
  return (yield* row<{content: Buffer}>(sql, id, position))?.content
}
