import {createHash} from 'node:crypto'
import {BatonError} from '../../support/errors.js'
import {newId} from '../../support/ids.js'
import {isJsonObject} from '../../support/json.js'
import {findWorkflowFiles, readWorkflowFile, type WorkflowInFile} from '../../workflow/files.js'
import {WorkflowRefused} from './publishing.js'
import type {Draft, Publishing, WorkflowLibrary} from './workflow-library.js'

/** A workflow without an id gets one from its name, so that importing it again finds the same workflow. */
export function draftOf({id, definition, raw}: WorkflowInFile, publishing: Publishing): Draft {
  return {
    id: id ?? newId(createHash('sha256').update(definition.name).digest()),
    definition,
    publishing,
    details: {description: raw.description, meta: raw.meta, nodeGroups: raw.nodeGroups},
    initialStaticData: isJsonObject(raw.staticData) ? raw.staticData : undefined,
  }
}

/** Imports and publishes all the workflows in a folder, or none. Doing it again changes nothing. Gives their ids. */
export async function deployFolder(folder: string, library: WorkflowLibrary): Promise<string[]> {
  const drafts: Draft[] = []
  const files = new Map<string, string>()
  for (const file of await findWorkflowFiles([folder])) {
    for (const workflow of await readWorkflowFile(file)) {
      const draft = draftOf(workflow, 'ifPossible')
      const twin = files.get(draft.id)
      const shared = workflow.id ? `the id ${draft.id}` : `the name "${draft.definition.name}", and no id`
      if (twin)
        throw new BatonError('invalid', 'duplicate-workflow', `${file}: a workflow in ${twin} also has ${shared}.`)
      files.set(draft.id, file)
      drafts.push(draft)
    }
  }
  await library.save(drafts).catch((error) => {
    if (!(error instanceof WorkflowRefused)) throw error
    throw new BatonError(error.refusal, error.code, `${files.get(error.workflowId)}: ${error.message}`, {cause: error})
  })
  return [...files.keys()]
}
