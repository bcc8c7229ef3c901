import {change, type Query, row} from '../sql.js'

/** Which of a workflow's histories is meant. */
export interface HistoryScope {
  readonly workflowId: string
  readonly scope: string
}

/** Says of each digest whether it was new, and forgets the oldest beyond `maxEntries`. */
export function* remember({workflowId, scope}: HistoryScope, digests: string[], maxEntries: number): Query<boolean[]> {
  const wasNew: boolean[] = []
  for (const digest of digests) {
    const sql = 'INSERT INTO baton_seen (workflow_id, scope, digest) VALUES (?, ?, ?) ON CONFLICT DO NOTHING'
    wasNew.push((yield* change(sql, workflowId, scope, digest)) > 0)
  }
  if (wasNew.includes(true)) {
    yield* change(
      `DELETE FROM baton_seen WHERE workflow_id = ? AND scope = ? AND id <=
       (SELECT id FROM baton_seen WHERE workflow_id = ? AND scope = ? ORDER BY id DESC LIMIT 1 OFFSET ?)`,
      workflowId,
      scope,
      workflowId,
      scope,
      maxEntries,
    )
  }
  return wasNew
}

/** Run it in a transaction of its own. Gives the mark as it was. */
export function* advance(
  {workflowId, scope}: HistoryScope,
  next: (mark: string | undefined) => string | undefined,
): Query<string | undefined> {
  const locked = yield* row<{mark: string | null}>(
    `INSERT INTO baton_mark (workflow_id, scope) VALUES (?, ?)
     ON CONFLICT (workflow_id, scope) DO UPDATE SET mark = baton_mark.mark RETURNING mark`,
    workflowId,
    scope,
  )
  const mark = locked?.mark ?? undefined
  yield* change(
    'UPDATE baton_mark SET mark = ? WHERE workflow_id = ? AND scope = ?',
    next(mark) ?? null,
    workflowId,
    scope,
  )
  return mark
}

export function* clear({workflowId, scope}: HistoryScope): Query<void> {
  yield* change('DELETE FROM baton_seen WHERE workflow_id = ? AND scope = ?', workflowId, scope)
  yield* change('DELETE FROM baton_mark WHERE workflow_id = ? AND scope = ?', workflowId, scope)
}
