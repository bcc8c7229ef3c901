import {idFrom} from '../../support/ids.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import {parseWorkflow} from '../../workflow/parse.js'
import {type Arrival, draftOf, saveArrivals} from './folder.js'
import type {Publishing, WorkflowLibrary} from './library.js'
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
    if (Array.isArray(raw.tags)) tagNames.set(draft.id, raw.tags.flatMap(tagName))
    return {file, hasId: true, draft}
  })
  await saveArrivals(arrivals, workflows, () => tags.attachByName(tagNames))
  return arrivals.map(({draft}) => draft.id)
}

function publishingOf({active, isArchived}: JsonObject, publish: ImportPublishing): Publishing {
  if (publish === 'none' || isArchived === true) return 'unpublish'
  if (publish === 'unchanged') return 'keepIfSame'
  if (publish === 'all') return 'ifPossible'
  return active === true ? 'publish' : 'unpublish'
}

function tagName(tag: unknown): string[] {
  const name = isJsonObject(tag) ? tag.name : tag
  return typeof name === 'string' && name ? [name] : []
}
