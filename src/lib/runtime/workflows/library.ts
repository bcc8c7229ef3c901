import type {Database} from '../../store/database.js'
import {endedOfWorkflow, removeExecutions} from '../../store/queries/pruning.js'
import {
  findVersion,
  findWorkflow,
  removeWorkflow,
  saveWorkflow,
  type VersionRow,
  type WorkflowRow,
} from '../../store/queries/workflows.js'
import type {Query} from '../../store/sql.js'
import type {Clock} from '../../support/clock.js'
import {BatonError, found} from '../../support/errors.js'
import type {ExecutionControl} from '../execution/control.js'
import type {EnvironmentParts} from '../execution/node-environment.js'
import {applyChanges, type Change, changeFor, type Draft} from './changes.js'
import type {Deployment} from './deployment.js'
import {assertPublishable, calleesOf, type Dependent, dependentsAmong, startsOnlyByHand} from './publishing.js'
import {type Version, type Versions, versionRowOf} from './versions.js'

const DELETE_BATCH = 500

export interface LibraryParts {
  readonly database: Database
  readonly deployment: Deployment
  readonly versions: Versions
  readonly executions: ExecutionControl
  readonly environment: EnvironmentParts
  readonly clock: Clock
}

/** Stores, publishes and deletes workflows. When a call returns, what it changed holds in every process. */
export class WorkflowLibrary {
  constructor(private readonly parts: LibraryParts) {}

  async find(id: string): Promise<WorkflowRow> {
    return found(await this.parts.database.read(() => findWorkflow(id)), 'workflow', id)
  }

  async dependentsOf(id: string): Promise<Dependent[]> {
    await this.find(id)
    const revision = await this.parts.deployment.refresh()
    return dependentsAmong(await revision.publishedVersions(), id)
  }

  /** All the drafts are saved, or none. One that would change nothing is left as it is. */
  save(drafts: readonly Draft[], alongside?: () => Query<unknown>): Promise<void> {
    const {database, deployment, versions} = this.parts
    return deployment.edit(async (revision) => {
      const now = this.parts.clock.now()
      const rows = drafts.map(({id, definition}) => versionRowOf(id, definition, now))
      const compiled = (index: number): Promise<Version> => versions.of(rows[index] as VersionRow)
      const optional = drafts.flatMap(({publishing}, index) => (publishing === 'ifPossible' ? compiled(index) : []))
      const called = new Set((await Promise.all(optional)).flatMap(calleesOf))
      const changes: Change[] = []
      const published: Version[] = []
      for (const [index, draft] of drafts.entries()) {
        const stored = await database.read(() => findWorkflow(draft.id))
        let {publishing} = draft
        if (publishing === 'follow') publishing = stored?.activeVersionId ? 'publish' : 'keep'
        if (publishing === 'keepIfSame') {
          const isSame = [stored?.versionId, stored?.activeVersionId].includes(rows[index]?.id)
          publishing = isSame ? 'keep' : 'unpublish'
        }
        if (publishing === 'ifPossible') {
          const version = await compiled(index)
          const isStoredOnly = startsOnlyByHand(version) && version.problems.length === 0 && !called.has(draft.id)
          publishing = isStoredOnly ? 'unpublish' : 'publish'
        }
        if (publishing === 'publish') published.push(await compiled(index))
        const change = changeFor(draft, rows[index] as VersionRow, stored, publishing)
        if (change) changes.push(change)
      }
      await assertPublishable(published, revision, this.parts.environment)
      return changes.length > 0 || alongside ? () => applyChanges(changes, alongside?.()) : undefined
    })
  }

  /** Publishes the draft, or an earlier version. */
  publish(id: string, versionId?: string): Promise<void> {
    const {database, deployment, versions} = this.parts
    return deployment.edit(async (revision) => {
      const stored = await this.find(id)
      if (stored.isArchived)
        throw new BatonError('invalid', 'archived', `Workflow ${id} is archived; unarchive it first.`)
      const version = await database.read(() => findVersion(versionId ?? stored.versionId))
      if (version?.workflowId !== id)
        throw new BatonError('notFound', 'no-version', `Workflow ${id} has no version ${versionId}.`)
      await assertPublishable([await versions.of(version)], revision, this.parts.environment)
      if (stored.activeVersionId === version.id) return undefined
      const at = this.parts.clock.now()
      const row = {...stored, activeVersionId: version.id, publishedAt: at}
      return () => applyChanges([{version, row, occasion: {cause: 'publish', at}}])
    })
  }

  unpublish(id: string): Promise<void> {
    return this.amend(id, () => ({activeVersionId: null}))
  }

  archive(id: string): Promise<void> {
    return this.amend(id, () => ({activeVersionId: null, isArchived: 1}))
  }

  unarchive(id: string): Promise<void> {
    return this.amend(id, ({isArchived}) => {
      if (!isArchived) throw new BatonError('invalid', 'not-archived', `Workflow ${id} is not archived.`)
      return {isArchived: 0}
    })
  }

  /** Its unfinished executions are stopped, and all its executions go with it. */
  async delete(id: string): Promise<void> {
    const {database, deployment} = this.parts
    await deployment.edit(async () => {
      if (!(await this.find(id)).activeVersionId) return () => removeWorkflow(id)
      throw new BatonError('conflict', 'published', `Workflow ${id} is published; unpublish it first.`)
    })
    await this.parts.executions.stopMany({workflowId: id, statuses: ['new', 'running', 'waiting']})
    for (;;) {
      const ids = await database.read(() => endedOfWorkflow(id, DELETE_BATCH))
      if (ids.length === 0) return
      await database.write(() => removeExecutions(ids, this.parts.clock.now()))
    }
  }

  private amend(id: string, changed: (stored: WorkflowRow) => Partial<WorkflowRow>): Promise<void> {
    return this.parts.deployment.edit(async () => {
      const stored = await this.find(id)
      const row = {...stored, ...changed(stored)}
      return () => saveWorkflow(row)
    })
  }
}
