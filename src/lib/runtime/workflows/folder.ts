import type {Query} from '../../store/sql.js'
import {BatonError} from '../../support/errors.js'
import {idFrom} from '../../support/ids.js'
import {isJsonObject} from '../../support/json.js'
import {findWorkflowFiles, readWorkflowFile, type WorkflowInFile} from '../../workflow/files.js'
import type {Draft, Publishing, WorkflowLibrary} from './library.js'
import {WorkflowRefused} from './publishing.js'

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

/** Imports and publishes all the workflows in a folder, or none. Doing it again changes nothing. Gives their ids. */
export async function deployFolder(folder: string, library: WorkflowLibrary): Promise<string[]> {
  const arrivals: Arrival[] = []
  for (const file of await findWorkflowFiles([folder])) {
    for (const workflow of await readWorkflowFile(file)) {
      arrivals.push({file, hasId: Boolean(workflow.id), draft: draftOf(workflow, 'ifPossible')})
    }
  }
  await saveArrivals(arrivals, library)
  return arrivals.map(({draft}) => draft.id)
}

/** A draft, and the file to name if it is refused. */
export interface Arrival {
  readonly file: string
  readonly hasId: boolean
  readonly draft: Draft
}

/** Saves them all, or none. */
export async function saveArrivals(
  arrivals: readonly Arrival[],
  library: WorkflowLibrary,
  alongside?: () => Query<unknown>,
): Promise<void> {
  const files = new Map<string, string>()
  for (const {file, hasId, draft} of arrivals) {
    const twin = files.get(draft.id)
    const shared = hasId ? `the id ${draft.id}` : `the name "${draft.definition.name}", and no id`
    if (twin)
      throw new BatonError('invalid', 'duplicate-workflow', `${file}: a workflow in ${twin} also has ${shared}.`)
    files.set(draft.id, file)
  }
  const drafts = arrivals.map(({draft}) => draft)
  await library.save(drafts, alongside).catch((error) => {
    if (!(error instanceof WorkflowRefused)) throw error
    throw new BatonError(error.refusal, error.code, `${files.get(error.workflowId)}: ${error.message}`, {cause: error})
  })
}
