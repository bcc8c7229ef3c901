import {change, type Query, rows} from '../sql.js'

/** The file that a workflow was last deployed from. It is kept only where the file gave no id. */
export interface SourceRow {
  readonly workflowId: string
  readonly file: string
}

export function allSources(): Query<SourceRow[]> {
  return rows('SELECT workflow_id AS "workflowId", file FROM baton_source')
}

export function saveSource({workflowId, file}: SourceRow): Query<number> {
  return change(
    'INSERT INTO baton_source (workflow_id, file) VALUES (?, ?) ON CONFLICT (workflow_id) DO UPDATE SET file = excluded.file',
    workflowId,
    file,
  )
}
