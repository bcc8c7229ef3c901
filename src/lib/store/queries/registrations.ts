import {change, type Query, row, rows} from '../sql.js'

/**
 * Notes that a version's webhooks may be registered at outside services. It holds all that is needed to take them back,
 * as the workflow may be deleted, and its version pruned, before a leader gets to that.
 */
export interface Registration {
  readonly workflowId: string
  readonly versionId: string
  readonly definition: string
  readonly staticData: string
}

export function* registeredWorkflows(): Query<string[]> {
  return (yield* rows<{id: string}>('SELECT workflow_id AS id FROM baton_registration')).map(({id}) => id)
}

export function findRegistration(workflowId: string): Query<Registration | undefined> {
  return row(
    `SELECT workflow_id AS "workflowId", version_id AS "versionId", definition, static_data AS "staticData"
     FROM baton_registration WHERE workflow_id = ?`,
    workflowId,
  )
}

export function saveRegistration({workflowId, versionId, definition, staticData}: Registration): Query<number> {
  return change(
    `INSERT INTO baton_registration (workflow_id, version_id, definition, static_data) VALUES (?, ?, ?, ?)
     ON CONFLICT (workflow_id) DO UPDATE
     SET version_id = excluded.version_id, definition = excluded.definition, static_data = excluded.static_data`,
    workflowId,
    versionId,
    definition,
    staticData,
  )
}

export function removeRegistration(workflowId: string): Query<number> {
  return change('DELETE FROM baton_registration WHERE workflow_id = ?', workflowId)
}
