import {addPublication, type Occasion} from '../../store/queries/publications.js'
import {
  addVersion,
  saveStaticData,
  saveWorkflow,
  type VersionRow,
  type WorkflowRow,
} from '../../store/queries/workflows.js'
import {type Query, stringifyOrNull} from '../../store/sql.js'
import type {Json, JsonObject} from '../../support/json.js'
import type {WorkflowDefinition} from '../../workflow/definition.js'

/**
 * What becomes of the published version when a new draft is saved.
 * - `keep`: nothing. `unpublish`: it goes. `publish`: the draft replaces it.
 * - `follow`: the draft replaces it, if there is one.
 * - `keepIfSame`: nothing if the workflow is stored or published as the draft has it, and otherwise it goes.
 * - `ifPossible`: as `publish`, but a workflow that starts only by hand, and that no other calls, is just stored.
 */
export type Publishing = 'keep' | 'unpublish' | 'publish' | 'follow' | 'keepIfSame' | 'ifPossible'

export interface Draft {
  readonly id: string
  readonly definition: WorkflowDefinition
  readonly publishing: Publishing
  readonly details?: JsonObject
  /** Left out, it stays as it is. Publishing takes a workflow out of the archive. */
  readonly isArchived?: boolean
  /** Left out, the stored static data stays. */
  readonly staticData?: Json
  /** Used only if the workflow is new. */
  readonly initialStaticData?: Json
}

/** What is written for one workflow. */
export interface Change {
  readonly row: Omit<WorkflowRow, 'staticData'>
  readonly version?: VersionRow
  readonly staticData?: Json
  /** Set when the version is to be entered in the workflow's history. */
  readonly occasion?: Occasion & {readonly at: number}
}

/** Nothing, if the workflow is stored as the draft has it. */
export function changeFor(
  draft: Draft,
  version: VersionRow,
  stored: WorkflowRow | undefined,
  publishing: Publishing,
): Change | undefined {
  const now = version.createdAt
  const kept = publishing === 'keep' ? (stored?.activeVersionId ?? null) : null
  const activeVersionId = publishing === 'publish' ? version.id : kept
  const details = stringifyOrNull(draft.details) ?? stored?.details ?? '{}'
  const staticData = draft.staticData !== undefined || stored ? draft.staticData : draft.initialStaticData
  const isPublishedAlready = stored?.activeVersionId === activeVersionId
  const isArchived = !activeVersionId && (draft.isArchived ?? stored?.isArchived) ? 1 : 0
  const isSame = stored?.versionId === version.id && stored.details === details && stored.isArchived === isArchived
  if (isSame && isPublishedAlready && staticData === undefined) return
  const row: Change['row'] = {
    id: draft.id,
    name: draft.definition.name,
    versionId: version.id,
    activeVersionId,
    publishedAt: isPublishedAlready ? stored.publishedAt : now,
    isArchived,
    createdAt: stored?.createdAt ?? now,
    updatedAt: now,
    details,
  }
  const occasion = activeVersionId && !isPublishedAlready ? ({cause: 'publish', at: now} as const) : undefined
  return {row, version, staticData, occasion}
}

export function* applyChanges(changes: readonly Change[], alongside?: Query<unknown>): Query<void> {
  for (const {row, version, staticData, occasion} of changes) {
    if (version) yield* addVersion(version)
    yield* saveWorkflow(row)
    if (staticData !== undefined)
      yield* saveStaticData({workflowId: row.id, json: stringifyOrNull(staticData ?? undefined)})
    if (occasion) {
      const versionId = row.activeVersionId ?? row.versionId
      yield* addPublication(row.id, {...occasion, versionId, message: occasion.message ?? null})
    }
  }
  if (alongside) yield* alongside
}
