import {dirname, relative, resolve} from 'node:path'
import {BatonError} from '../support/errors.js'
import {isJsonObject, type JsonObject} from '../support/json.js'
import {readJsonFile} from '../support/json-file.js'
import {findJsonFiles, isPoliciesFile, mayHoldWorkflows, readWorkflowFile} from './files.js'

export interface FolderWorkflow {
  /** What messages call it. */
  readonly file: string
  /** The file's path from the folder's own name on. */
  readonly source?: string
  readonly workflow: JsonObject
}

export interface PoliciesInFile {
  readonly file: string
  /** By a workflow's id or name. */
  readonly policies: JsonObject
}

/** All that a deploy takes from the disk. */
export interface Folder {
  readonly workflows: readonly FolderWorkflow[]
  readonly policies: readonly PoliciesInFile[]
}

/** Reads a folder or one file. The first broken file is refused by name. */
export async function readFolder(path: string): Promise<Folder> {
  const workflows: FolderWorkflow[] = []
  const policies: PoliciesInFile[] = []
  for (const file of await findJsonFiles([path])) {
    if (isPoliciesFile(file)) policies.push(await readPoliciesFile(file))
    if (!mayHoldWorkflows(file)) continue
    const source = relative(dirname(resolve(file === path ? dirname(path) : path)), resolve(file))
    for (const {raw, definition} of await readWorkflowFile(file))
      workflows.push({file, source, workflow: {...raw, name: definition.name}})
  }
  return {workflows, policies}
}

async function readPoliciesFile(file: string): Promise<PoliciesInFile> {
  const policies = await readJsonFile(file)
  if (isJsonObject(policies)) return {file, policies}
  throw new BatonError('invalid', 'wrong-policy', `${file}: it must be an object, by workflows' ids or names.`)
}
