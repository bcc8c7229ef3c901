import type {Query} from '../../store/sql.js'
import {BatonError} from '../../support/errors.js'
import {idFrom} from '../../support/ids.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import type {WorkflowInFile} from '../../workflow/files.js'
import {parseWorkflow} from '../../workflow/parse.js'
import type {Draft, Publishing} from './changes.js'
import type {WorkflowLibrary} from './library.js'
import {WorkflowRefused} from './publishing.js'
import type {Tags} from './tags.js'

/**
 * Which imported workflows are published afterwards: those that were and are `unchanged`, none, those that their file
 * calls `active`, or all that can be.
 */
export const IMPORT_PUBLISHING = ['unchanged', 'none', 'active', 'all'] as const
export type ImportPublishing = (typeof IMPORT_PUBLISHING)[number]

export interface Exported {
  readonly file: string
  readonly workflow: JsonObject
}

export interface ImportOptions {
  readonly publish: ImportPublishing
  /** Without it, a workflow that is stored already keeps its static data, and so a poller its place. */
  readonly replaceStaticData: boolean
}

/** A workflow without an id gets one from its name, so that importing it again finds the same workflow. */
export function draftOf({id, definition, raw}: WorkflowInFile, publishing: Publishing): Draft {
  return {
    id: id ?? idFrom(definition.name),
    definition,
    publishing,
    details: {description: raw.description, meta: raw.meta, nodeGroups: raw.nodeGroups},
    initialStaticData: isJsonObject(raw.staticData) ? raw.staticData : undefined,
  }
}

/** Stores workflows as n8n exports them, with their tags: all of them, or none. Gives their ids, in order. */
export async function importWorkflows(
  entries: readonly Exported[],
  {publish, replaceStaticData}: ImportOptions,
  {workflows, tags}: {readonly workflows: WorkflowLibrary; readonly tags: Tags},
): Promise<string[]> {
  const namesakes = new Map<string, number>()
  const tagNames = new Map<string, string[]>()
  const arrivals = entries.map(({file, workflow: raw}): Arrival => {
    const definition = parseWorkflow(raw)
    let id = raw.id ? String(raw.id) : undefined
    if (!id) {
      // Files without ids often share a name, such as "My workflow", and each must stay a workflow of its own.
      const earlier = namesakes.get(definition.name) ?? 0
      namesakes.set(definition.name, earlier + 1)
      if (earlier) id = idFrom(`${definition.name}\n${earlier}`)
    }
    const plain = draftOf({id, definition, raw}, publishingOf(raw, publish))
    const staticData = replaceStaticData ? (plain.initialStaticData ?? null) : undefined
    const draft = {...plain, staticData, isArchived: raw.isArchived === true}
    const names = tagNamesOf(raw)
    if (names) tagNames.set(draft.id, names)
    return {file, draft}
  })
  await saveArrivals(arrivals, workflows, () => tags.attachByName(tagNames))
  return arrivals.map(({draft}) => draft.id)
}

/** A draft, and the file to name if it is refused. */
interface Arrival {
  readonly file: string
  readonly draft: Draft
}

/** Saves them all, or none. */
async function saveArrivals(
  arrivals: readonly Arrival[],
  library: WorkflowLibrary,
  alongside: () => Query<unknown>,
): Promise<void> {
  const files = new Map<string, string>()
  for (const {file, draft} of arrivals) {
    const twin = files.get(draft.id)
    if (twin)
      throw new BatonError(
        'invalid',
        'duplicate-workflow',
        `${file}: a workflow in ${twin} also has the id ${draft.id}.`,
      )
    files.set(draft.id, file)
  }
  const drafts = arrivals.map(({draft}) => draft)
  await library.save(drafts, alongside).catch((error) => {
    throw error instanceof WorkflowRefused ? error.in(files.get(error.workflowId)) : error
  })
}

function publishingOf({active, isArchived}: JsonObject, publish: ImportPublishing): Publishing {
  if (publish === 'none' || isArchived === true) return 'unpublish'
  if (publish === 'unchanged') return 'keepIfSame'
  if (publish === 'all') return 'ifPossible'
  return active === true ? 'publish' : 'unpublish'
}

/** Nothing for a file that does not list tags, which leaves the stored ones alone. */
export function tagNamesOf({tags}: JsonObject): string[] | undefined {
  return Array.isArray(tags) ? [...new Set(tags.flatMap(tagName))] : undefined
}

function tagName(tag: unknown): string[] {
  const name = isJsonObject(tag) ? tag.name : tag
  return typeof name === 'string' && name ? [name] : []
}
