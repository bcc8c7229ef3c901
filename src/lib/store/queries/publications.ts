import {change, type Query, rows} from '../sql.js'

export const PUBLICATION_CAUSES = ['deploy', 'boot', 'rollback', 'publish'] as const

/** How a version came to be the one in use. */
export interface Occasion {
  readonly cause: (typeof PUBLICATION_CAUSES)[number]
  readonly message?: string | null
}

/** One line of a workflow's history. A version is named by its content, so it may stand in several. */
export interface PublicationRow extends Required<Occasion> {
  readonly versionId: string
  readonly at: number
}

/** Run it under the lock of the revision, which keeps the numbers in single file. */
export function addPublication(workflowId: string, {versionId, at, cause, message}: PublicationRow): Query<number> {
  return change(
    `INSERT INTO baton_publication (workflow_id, number, version_id, at, cause, message)
     VALUES (?, (SELECT coalesce(max(number), 0) + 1 FROM baton_publication WHERE workflow_id = ?), ?, ?, ?, ?)`,
    workflowId,
    workflowId,
    versionId,
    at,
    cause,
    message,
  )
}

/** Newest first. */
export function publicationsOf(workflowId: string, limit: number): Query<PublicationRow[]> {
  return rows(
    `SELECT version_id AS "versionId", at, cause, message FROM baton_publication
     WHERE workflow_id = ? ORDER BY number DESC LIMIT ?`,
    workflowId,
    limit,
  )
}
