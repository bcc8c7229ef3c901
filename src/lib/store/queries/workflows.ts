import {change, type Query, row, rows, where} from '../sql.js'
import {dropMemoriesOf} from './memories.js'

export interface WorkflowRow {
  readonly id: string
  readonly name: string
  /** The draft. */
  readonly versionId: string
  readonly activeVersionId: string | null
  readonly publishedAt: number | null
  readonly isArchived: 0 | 1
  readonly createdAt: number
  readonly updatedAt: number
  /** The JSON of what is kept for export and plays no part in a run, such as the description. */
  readonly details: string
  readonly staticData: string | null
}

export interface VersionRow {
  readonly id: string
  readonly workflowId: string
  readonly createdAt: number
  /** The JSON of a `WorkflowDefinition`. */
  readonly definition: string
}

export interface StaticData {
  readonly workflowId: string
  readonly json: string | null
}

const SELECT = `SELECT id, name, version_id AS "versionId", active_version_id AS "activeVersionId",
  published_at AS "publishedAt", is_archived AS "isArchived", created_at AS "createdAt", updated_at AS "updatedAt",
  details, static_data AS "staticData" FROM baton_workflow`
const VERSION_COLUMNS = 'id, workflow_id AS "workflowId", created_at AS "createdAt"'

export function findWorkflow(id: string): Query<WorkflowRow | undefined> {
  return row(`${SELECT} WHERE id = ?`, id)
}

export interface WorkflowFilter {
  readonly active?: boolean
  /** Part of the name, in any case. */
  readonly name?: string
  /** Names of tags, any of which will do. */
  readonly tags?: readonly string[]
  /** Only workflows whose id sorts after this. */
  readonly after?: string
  readonly offset?: number
}

export function listWorkflows(filter: WorkflowFilter, limit: number): Query<WorkflowRow[]> {
  const {sql, parameters} = where(
    [filter.active === undefined ? 'TRUE' : `active_version_id IS ${filter.active ? 'NOT NULL' : 'NULL'}`],
    [`lower(name) LIKE lower(?) ESCAPE '!'`, filter.name && `%${filter.name.replace(/[!%_]/g, '!$&')}%`],
    [
      'id IN (SELECT workflow_id FROM baton_workflow_tag JOIN baton_tag AS t ON t.id = tag_id WHERE t.name IN (...?))',
      filter.tags,
    ],
    ['id > ?', filter.after],
  )
  return rows(`${SELECT} ${sql} ORDER BY id LIMIT ? OFFSET ?`, ...parameters, limit, filter.offset ?? 0)
}

export type WorkflowHeading = Pick<WorkflowRow, 'id' | 'name' | 'versionId' | 'activeVersionId' | 'isArchived'>

export function workflowHeadings(): Query<WorkflowHeading[]> {
  return rows(
    `SELECT id, name, version_id AS "versionId", active_version_id AS "activeVersionId", is_archived AS "isArchived"
     FROM baton_workflow ORDER BY name, id`,
  )
}

/** Static data has a query of its own, so that an edit cannot undo what a run has just saved. */
export function saveWorkflow(workflow: Omit<WorkflowRow, 'staticData'>): Query<number> {
  const {id, name, versionId, activeVersionId, publishedAt, isArchived, createdAt, updatedAt, details} = workflow
  return change(
    `INSERT INTO baton_workflow
       (id, name, version_id, active_version_id, published_at, is_archived, created_at, updated_at, details)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
     SET name = excluded.name, version_id = excluded.version_id, active_version_id = excluded.active_version_id,
       published_at = excluded.published_at, is_archived = excluded.is_archived, updated_at = excluded.updated_at,
       details = excluded.details`,
    id,
    name,
    versionId,
    activeVersionId,
    publishedAt,
    isArchived,
    createdAt,
    updatedAt,
    details,
  )
}

/** Its versions stay until pruning finds that no execution needs them. */
export function* removeWorkflow(id: string): Query<void> {
  for (const table of ['workflow_tag', 'key', 'seen', 'mark', 'policy', 'publication', 'source']) {
    yield* change(`DELETE FROM baton_${table} WHERE workflow_id = ?`, id)
  }
  yield* dropMemoriesOf(id)
  yield* change('DELETE FROM baton_workflow WHERE id = ?', id)
}

export function saveStaticData({workflowId, json}: StaticData): Query<number> {
  return change('UPDATE baton_workflow SET static_data = ? WHERE id = ?', json, workflowId)
}

/** A version never changes. Adding it again only renews its date, which keeps pruning off it. */
export function addVersion({id, workflowId, createdAt, definition}: VersionRow): Query<number> {
  return change(
    `INSERT INTO baton_version (id, workflow_id, created_at, definition) VALUES (?, ?, ?, ?)
     ON CONFLICT (id) DO UPDATE SET created_at = excluded.created_at`,
    id,
    workflowId,
    createdAt,
    definition,
  )
}

export function findVersion(id: string): Query<VersionRow | undefined> {
  return row(`SELECT ${VERSION_COLUMNS}, definition FROM baton_version WHERE id = ?`, id)
}

/** Newest first, from the one after the version `after`. */
export function versionsOf(
  workflowId: string,
  after: string | undefined,
  limit: number,
): Query<Omit<VersionRow, 'definition'>[]> {
  const {sql, parameters} = where(
    ['workflow_id = ?', workflowId],
    ['(created_at, id) < (SELECT created_at, id FROM baton_version WHERE id = ?)', after],
  )
  const order = 'ORDER BY created_at DESC, id DESC'
  return rows(`SELECT ${VERSION_COLUMNS} FROM baton_version ${sql} ${order} LIMIT ?`, ...parameters, limit)
}
