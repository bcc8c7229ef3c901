import {type PublicationRow, publicationsOf} from '../../../store/queries/publications.js'
import {findVersion, type VersionRow, versionsOf, type WorkflowRow} from '../../../store/queries/workflows.js'
import {BatonError, found} from '../../../support/errors.js'
import {applyChanges} from '../changes.js'
import type {Deployment, Revision} from '../deployment.js'
import type {WorkflowLibrary} from '../library.js'
import {assertPublishable, startsOnlyByHand} from '../publishing.js'
import type {Version} from '../versions.js'
import {type Difference, differencesOf} from './differences.js'
import {tablesMadeBy, unmetNeeds} from './needs.js'
import type {PlanParts} from './plan.js'

const MAX_ENTRIES = 1000

export interface HistoryParts extends PlanParts {
  readonly deployment: Deployment
  readonly workflows: Pick<WorkflowLibrary, 'find'>
}

export interface HistoryEntry extends PublicationRow {
  /** Whether it is what runs now. */
  readonly isCurrent: boolean
}

export interface Rollback {
  readonly workflowId: string
  readonly name: string
  /** Null for a workflow that is not published. */
  readonly from: string | null
  readonly to: string
  readonly differences: Difference[]
}

/** The versions that a workflow has had in use, and the way back to them. */
export class WorkflowHistory {
  constructor(private readonly parts: HistoryParts) {}

  /** Newest first. */
  async list(id: string): Promise<HistoryEntry[]> {
    const current = await this.inUse(await this.parts.workflows.find(id))
    const entries = await this.parts.database.read(() => publicationsOf(id, MAX_ENTRIES))
    return entries.map((entry, at) => ({...entry, isCurrent: at === 0 && current !== null}))
  }

  /** What `rollBack` would do, or its refusal. */
  async preview(id: string, to?: string): Promise<Rollback> {
    return (await this.prepare(id, to, await this.parts.deployment.refresh())).rollback
  }

  /** `to` is a version's id or the start of one. Without it, each rollback goes one step further back. */
  async rollBack(id: string, {to, message}: {to?: string; message?: string} = {}): Promise<Rollback> {
    let done: Rollback | undefined
    await this.parts.deployment.edit(async (revision) => {
      const {stored, target, rollback} = await this.prepare(id, to, revision)
      done = rollback
      if (rollback.from === rollback.to) return undefined
      const at = this.parts.clock.now()
      // Written again, as pruning does not wait its turn with changes.
      const version = found(await this.parts.database.read(() => findVersion(target.id)), 'version', target.id)
      const row = startsOnlyByHand(target)
        ? {...stored, name: target.definition.name, versionId: target.id, activeVersionId: null, updatedAt: at}
        : {...stored, activeVersionId: target.id, publishedAt: at}
      return () => applyChanges([{row, version, occasion: {cause: 'rollback', message, at}}])
    })
    return done as Rollback
  }

  private async prepare(
    id: string,
    to: string | undefined,
    revision: Revision,
  ): Promise<{stored: WorkflowRow; target: Version; rollback: Rollback}> {
    const {database, versions, workflows, environment} = this.parts
    const stored = await workflows.find(id)
    if (stored.isArchived)
      throw new BatonError('invalid', 'archived', `Workflow ${id} is archived; unarchive it first.`)
    const from = await this.inUse(stored)
    const target = await versions.get(to ? await this.versionNamed(stored, to) : await this.versionBefore(stored, from))
    if (!startsOnlyByHand(target) && target.id !== from) {
      await assertPublishable([target], revision, environment)
      const madeTables = tablesMadeBy([target])
      const published = (other: string): Promise<Version> | undefined => revision.publishedVersion(other)
      const [lack] = await unmetNeeds(target, {revision, database, madeTables, published})
      if (lack) throw new BatonError('invalid', lack.code, `"${stored.name}" cannot be rolled back: ${lack.message}.`)
    }
    const differences = differencesOf(await versions.get(from ?? stored.versionId), target)
    return {stored, target, rollback: {workflowId: id, name: stored.name, from, to: target.id, differences}}
  }

  /** A workflow that starts only by hand is never published, and runs its draft. */
  private async inUse({activeVersionId, versionId}: WorkflowRow): Promise<string | null> {
    return activeVersionId ?? (startsOnlyByHand(await this.parts.versions.get(versionId)) ? versionId : null)
  }

  private async versionNamed({id, name}: WorkflowRow, start: string): Promise<string> {
    const all: Pick<VersionRow, 'id'>[] = await this.parts.database.read(() => versionsOf(id, undefined, 2 ** 31 - 1))
    const [match, other] = all.filter((version) => version.id.startsWith(start.toLowerCase()))
    if (!match) throw new BatonError('notFound', 'no-version', `"${name}" has no version ${start}.`)
    if (other)
      throw new BatonError('conflict', 'ambiguous-version', `Several versions of "${name}" begin with ${start}.`)
    return match.id
  }

  /** Passes over versions that have been rolled back from, and those that would run as the current one does. */
  private async versionBefore({id, name}: WorkflowRow, current: string | null): Promise<string> {
    const line: string[] = []
    for (const {versionId, cause} of (
      await this.parts.database.read(() => publicationsOf(id, MAX_ENTRIES))
    ).reverse()) {
      if (cause === 'rollback' && line.includes(versionId)) line.length = line.lastIndexOf(versionId)
      line.push(versionId)
    }
    const {versions} = this.parts
    const isLikeCurrent = async (versionId: string): Promise<boolean> =>
      current !== null && differencesOf(await versions.get(versionId), await versions.get(current)).length === 0
    let before = line.pop()
    while (before && (await isLikeCurrent(before))) before = line.pop()
    if (!before) throw new BatonError('notFound', 'no-version', `"${name}" has no earlier version to go back to.`)
    return before
  }
}
