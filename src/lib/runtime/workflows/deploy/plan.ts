import type {Database} from '../../../store/database.js'
import type {PolicyRow} from '../../../store/queries/policies.js'
import {publicationsOf} from '../../../store/queries/publications.js'
import {allSources, type SourceRow} from '../../../store/queries/sources.js'
import {tagsOf} from '../../../store/queries/tags.js'
import {findWorkflow, type VersionRow, type WorkflowRow, workflowHeadings} from '../../../store/queries/workflows.js'
import type {Clock} from '../../../support/clock.js'
import {BatonError, messageOf} from '../../../support/errors.js'
import type {JsonObject} from '../../../support/json.js'
import type {Problem} from '../../../workflow/definition.js'
import type {Folder} from '../../../workflow/folder.js'
import {parseWorkflow} from '../../../workflow/parse.js'
import type {EnvironmentParts} from '../../execution/node-environment.js'
import {type Change, changeFor, type Draft} from '../changes.js'
import type {Revision} from '../deployment.js'
import {draftOf, tagNamesOf} from '../importing.js'
import {noPolicy, policyOf} from '../policies.js'
import {type Circumstances, calleesOf, refusalsOf, startsOnlyByHand} from '../publishing.js'
import {type Version, type Versions, versionRowOf} from '../versions.js'
import {declaredPolicies} from './declared-policies.js'
import {type Difference, differencesOf, valueDifferences} from './differences.js'
import {identify, type Newcomer} from './identity.js'
import {strandedBy, tablesMadeBy, unmetNeeds} from './needs.js'

export const CHANGE_KINDS = ['added', 'changed', 'unchanged', 'removed'] as const

/** What a deploy does to one workflow. */
export interface WorkflowOutcome {
  readonly id: string
  readonly name: string
  /** Null for one that is removed. */
  readonly file: string | null
  readonly change: (typeof CHANGE_KINDS)[number]
  /** Whether it is published afterwards. */
  readonly active: boolean
  readonly undoesRollback: boolean
  readonly differences: Difference[]
  /** Why it cannot be published at all. */
  readonly refusals: Problem[]
  /** What its runs would miss. */
  readonly lacks: Problem[]
}

/** An outcome, with all that is to be written for it. */
export interface Step {
  readonly outcome: WorkflowOutcome
  readonly change?: Change
  readonly policy?: PolicyRow
  readonly tags?: readonly string[]
  readonly source?: SourceRow
}

export interface PlanOptions extends Pick<Circumstances, 'runsNothing'> {
  readonly prune?: boolean
  /** The most workflows that pruning may unpublish. By default, half of those that are published. */
  readonly pruneLimit?: number
}

export interface PlanParts {
  readonly database: Database
  readonly versions: Versions
  readonly environment: EnvironmentParts
  readonly clock: Clock
}

/** A workflow of the folder, compiled under its id. */
interface Entry extends Newcomer {
  readonly raw: JsonObject
  readonly draft: Draft
  readonly row: VersionRow
  readonly version: Version
  /** Set when its file has no id, and is not the one on record. */
  readonly newSource?: SourceRow
}

/** Works out what would make the instance match a folder. It writes nothing. */
export async function planDeploy(
  folder: Folder,
  {prune, pruneLimit, runsNothing}: PlanOptions,
  revision: Revision,
  parts: PlanParts,
): Promise<Step[]> {
  const entries = await entriesOf(folder, parts)
  const ids = new Set(entries.map(({draft}) => draft.id))
  const removed = prune ? toPrune(ids, revision, pruneLimit) : []
  const called = new Set(entries.flatMap(({version, raw}) => (raw.isArchived === true ? [] : calleesOf(version))))
  const isIdle = ({version, raw}: Entry): boolean =>
    raw.isArchived === true || (startsOnlyByHand(version) && version.problems.length === 0)
  const live = entries.filter((entry) => called.has(entry.draft.id) || !isIdle(entry)).map(({version}) => version)
  const liveById = new Map(live.map((version) => [version.workflowId, version]))
  const leaving = new Set([...removed, ...[...ids].filter((id) => !liveById.has(id))])
  const refusals = await refusalsOf(live, revision, parts.environment, {leaving, runsNothing})
  const stock = {
    revision,
    database: parts.database,
    madeTables: tablesMadeBy(entries.map(({version}) => version)),
    published: (id: string) => liveById.get(id) ?? (leaving.has(id) ? undefined : revision.publishedVersion(id)),
  }
  const named = entries.map(({draft, definition}) => ({id: draft.id, name: definition.name}))
  const policies = declaredPolicies(folder.policies, named)
  const outsiders = (await revision.publishedVersions()).filter(({workflowId: id}) => !ids.has(id) && !leaving.has(id))

  const steps: Step[] = []
  for (const entry of entries) {
    const {id} = entry.draft
    const active = liveById.has(id)
    const lacks = active || !entry.draft.isArchived ? await unmetNeeds(entry.version, stock) : []
    if (!active && revision.published.has(id)) lacks.push(...strandedBy(id, outsiders))
    const problems = {refusals: refusals.get(id) ?? [], lacks}
    steps.push(await stepFor(entry, {active, ...problems}, policies.get(id), revision, parts))
  }
  for (const id of removed) steps.push(removalOf((await parts.database.read(() => findWorkflow(id))) as WorkflowRow))
  return steps
}

async function entriesOf({workflows}: Folder, {database, versions, clock}: PlanParts): Promise<Entry[]> {
  const newcomers = workflows.map(({file, source = file, workflow: raw}) => {
    try {
      return {file, source, raw, id: raw.id ? String(raw.id) : undefined, definition: parseWorkflow(raw)}
    } catch (cause) {
      throw new BatonError('invalid', 'invalid_workflow', `${file}: ${messageOf(cause)}`, {cause})
    }
  })
  const sources = new Map((await database.read(allSources)).map(({workflowId, file}) => [workflowId, file]))
  const residents = (await database.read(workflowHeadings)).map(({id, name, versionId}) => ({
    id,
    name,
    source: sources.get(id),
    definition: async () => (await versions.get(versionId)).definition,
  }))
  const ids = await identify(newcomers, residents)
  const entries: Entry[] = []
  for (const [at, newcomer] of newcomers.entries()) {
    const {definition, raw, source} = newcomer
    const id = ids[at] as string
    const row = versionRowOf(id, definition, clock.now())
    const draft = {...draftOf({id, definition, raw}, 'ifPossible'), isArchived: raw.isArchived === true}
    const newSource = newcomer.id || sources.get(id) === source ? undefined : {workflowId: id, file: source}
    entries.push({...newcomer, draft, row, newSource, version: await versions.of(row)})
  }
  return entries
}

/** A folder that lacks most of what is published is taken for the wrong one, or for a part of the right one. */
function toPrune(ids: ReadonlySet<string>, {published}: Revision, limit = Math.floor(published.size / 2)): string[] {
  const lacking = [...published.keys()].filter((id) => !ids.has(id)).sort()
  if (lacking.length <= limit) return lacking
  throw new BatonError(
    'conflict',
    'wrong-folder',
    `Pruning would unpublish ${lacking.length} of the ${published.size} published workflows, and the limit is ${limit}. If this is the right folder, pass --prune-limit ${lacking.length}.`,
  )
}

async function stepFor(
  {file, raw, draft, row, version, newSource}: Entry,
  verdict: Pick<WorkflowOutcome, 'active' | 'refusals' | 'lacks'>,
  policy: PolicyRow | undefined,
  revision: Revision,
  {database, versions}: PlanParts,
): Promise<Step> {
  const {id} = draft
  const {active} = verdict
  const stored = await database.read(() => findWorkflow(id))
  const inRuns = stored ? differencesOf(await versions.get(stored.activeVersionId ?? stored.versionId), version) : []
  const tags = tagNamesOf(raw)?.sort()
  const storedTags = tags && (await database.read(() => tagsOf([id]))).map(({name}) => name).sort()
  const inTags = valueDifferences(null, 'tags', storedTags?.join(', '), tags?.join(', '))
  const inPolicy = policy ? policyDifferences(revision.policies.get(id) ?? noPolicy(id), policy) : []
  const differences = stored
    ? [...stateDifferences(stored, draft, active), ...inRuns, ...inTags, ...inPolicy]
    : inPolicy

  // What differs only in its looks becomes the draft, and the published version goes on undisturbed.
  const isNewVersion = !stored || inRuns.length > 0 || (active && !stored.activeVersionId)
  const change = changeFor(draft, row, stored, active ? (isNewVersion ? 'publish' : 'keep') : 'unpublish')
  const [latest] = inRuns.length > 0 ? await database.read(() => publicationsOf(id, 1)) : []
  return {
    outcome: {
      id,
      name: draft.definition.name,
      file,
      change: stored ? (differences.length > 0 ? 'changed' : 'unchanged') : 'added',
      undoesRollback: latest?.cause === 'rollback',
      differences,
      ...verdict,
    },
    change: change && {...change, occasion: isNewVersion ? {cause: 'deploy', at: row.createdAt} : undefined},
    policy: inPolicy.length > 0 ? policy : undefined,
    tags: inTags.length > 0 ? tags : undefined,
    source: newSource,
  }
}

function stateDifferences(stored: WorkflowRow, {details, isArchived}: Draft, active: boolean): Difference[] {
  const {description} = JSON.parse(stored.details) as JsonObject
  return valueDifferences(
    null,
    '',
    {published: stored.activeVersionId !== null, archived: stored.isArchived === 1, description: description || ''},
    {published: active, archived: !active && isArchived, description: details?.description || ''},
  )
}

function policyDifferences(before: PolicyRow, after: PolicyRow): Difference[] {
  const fieldsOf = (row: PolicyRow): JsonObject =>
    Object.fromEntries(Object.entries(policyOf(row)).filter(([, value]) => value !== null))
  return valueDifferences(null, 'policy', fieldsOf(before), fieldsOf(after))
}

function removalOf(stored: WorkflowRow): Step {
  const {id, name} = stored
  const nothing = {undoesRollback: false, differences: [], refusals: [], lacks: []}
  return {
    outcome: {id, name, file: null, change: 'removed', active: false, ...nothing},
    change: {row: {...stored, activeVersionId: null}},
  }
}
