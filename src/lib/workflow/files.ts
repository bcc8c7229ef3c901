import {readdir, stat} from 'node:fs/promises'
import {basename, extname, join} from 'node:path'
import {BatonError, messageOf} from '../support/errors.js'
import {isJsonObject, type JsonObject} from '../support/json.js'
import {lineFinder, parseJson, readTextFile, refuseUnreadable} from '../support/json-file.js'
import type {WorkflowDefinition} from './definition.js'
import {parseWorkflow, WorkflowFault} from './parse.js'

export interface WorkflowInFile {
  readonly definition: WorkflowDefinition
  readonly id?: string
  /** As it stands in the file, with fields such as `active` and `staticData`. */
  readonly raw: JsonObject
}

/** Workflows and credentials are often exported into one folder, and a reader of either passes over the other. */
export function kindOfExport(entry: unknown): 'workflow' | 'credential' | undefined {
  if (!isJsonObject(entry)) return undefined
  if ('nodes' in entry) return 'workflow'
  return 'type' in entry && 'data' in entry ? 'credential' : undefined
}

/** Reads a file that holds a workflow, a list of workflows, or nodes copied from n8n's editor. */
export async function readWorkflowFile(path: string): Promise<WorkflowInFile[]> {
  const text = await readTextFile(path)
  const content = await parseJson(text, path)
  const entries: unknown[] = Array.isArray(content) ? content : [content]
  const workflows: WorkflowInFile[] = []
  for (const [index, entry] of entries.entries()) {
    if (kindOfExport(entry) === 'credential') continue
    const position = entries.length > 1 ? ` ${index + 1}` : ''
    try {
      const definition = parseWorkflow(entry)
      const raw = isJsonObject(entry) ? entry : {}
      const name = raw.name ? definition.name : basename(path, extname(path)) + position
      workflows.push({definition: {...definition, name}, id: raw.id ? String(raw.id) : undefined, raw})
    } catch (cause) {
      const within = Array.isArray(content) ? [index] : []
      const line = cause instanceof WorkflowFault && (await lineFinder(text)([...within, ...cause.place]))
      const place = [path, position && `workflow${position}`, line && `line ${line}`].filter(Boolean).join(', ')
      throw new BatonError('invalid', 'invalid_workflow', `${place}: ${messageOf(cause)}`, {cause})
    }
  }
  return workflows
}

export function isTestFile(path: string): boolean {
  return path.toLowerCase().endsWith('.test.json')
}

export function isPoliciesFile(path: string): boolean {
  return basename(path).toLowerCase() === 'baton.policies.json'
}

export function mayHoldWorkflows(path: string): boolean {
  return !isTestFile(path) && !isPoliciesFile(path)
}

/** Tests and policies lie beside their workflows. They are passed over even when named, as a shell's `*` names them. */
export async function findWorkflowFiles(paths: readonly string[]): Promise<string[]> {
  return (await findJsonFiles(paths)).filter(mayHoldWorkflows)
}

/** The given files, and the `.json` files below the given folders, without hidden ones and `node_modules`. */
export async function findJsonFiles(paths: readonly string[]): Promise<string[]> {
  const found = await Promise.all(
    paths.map(async (path) => {
      const entry = await stat(path).catch((error: unknown) => refuseUnreadable(path, error))
      return entry.isDirectory() ? (await filesBelow(path)).sort() : [path]
    }),
  )
  return [...new Set(found.flat())]
}

async function filesBelow(folder: string): Promise<string[]> {
  const entries = await readdir(folder, {withFileTypes: true}).catch((error) => refuseUnreadable(folder, error))
  const found = await Promise.all(
    entries.map((entry) => {
      if (entry.name.startsWith('.') || entry.name === 'node_modules') return []
      if (entry.isDirectory()) return filesBelow(join(folder, entry.name))
      return extname(entry.name).toLowerCase() === '.json' ? [join(folder, entry.name)] : []
    }),
  )
  return found.flat()
}
