import {change, type Query, rows} from '../sql.js'

export interface TagRow {
  readonly id: string
  readonly name: string
  readonly createdAt: number
  readonly updatedAt: number
}

const COLUMNS = 'id, name, created_at AS "createdAt", updated_at AS "updatedAt"'

export function allTags(): Query<TagRow[]> {
  return rows(`SELECT ${COLUMNS} FROM baton_tag ORDER BY id`)
}

export function tagsOf(workflowIds: readonly string[]): Query<(TagRow & {workflowId: string})[]> {
  return rows(
    `SELECT ${COLUMNS}, workflow_id AS "workflowId" FROM baton_workflow_tag JOIN baton_tag ON id = tag_id
     WHERE workflow_id IN (...?) ORDER BY name`,
    workflowIds,
  )
}

export function saveTag({id, name, createdAt, updatedAt}: TagRow): Query<number> {
  return change(
    `INSERT INTO baton_tag (id, name, created_at, updated_at) VALUES (?, ?, ?, ?)
     ON CONFLICT (id) DO UPDATE SET name = excluded.name, updated_at = excluded.updated_at`,
    id,
    name,
    createdAt,
    updatedAt,
  )
}

export function* removeTag(id: string): Query<void> {
  yield* change('DELETE FROM baton_workflow_tag WHERE tag_id = ?', id)
  yield* change('DELETE FROM baton_tag WHERE id = ?', id)
}

export function* setTags(workflowId: string, tagIds: readonly string[]): Query<void> {
  yield* change('DELETE FROM baton_workflow_tag WHERE workflow_id = ?', workflowId)
  for (const tagId of new Set(tagIds)) {
    yield* change('INSERT INTO baton_workflow_tag (workflow_id, tag_id) VALUES (?, ?)', workflowId, tagId)
  }
}
