import {type Query, rows} from '../sql.js'

export interface BacklogRow {
  readonly workflowId: string
  readonly count: number
}

/** How many runs each workflow has queued, longest first. It reads only the index of queued rows. */
export function backlogByWorkflow(): Query<BacklogRow[]> {
  return rows(
    `SELECT workflow_id AS "workflowId", count(*) AS count FROM baton_execution WHERE status = 'new'
     GROUP BY workflow_id ORDER BY 2 DESC, 1`,
  )
}
