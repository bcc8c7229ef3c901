import {basename} from 'node:path'
import type {Settings} from '../../config/settings.js'
import type {NodeCatalogue} from '../../engine/node-type.js'
import {planWorkflow} from '../../engine/plan.js'
import {createCatalogue} from '../../nodes/catalogue.js'
import {packagesOnDemand} from '../../packages/on-demand.js'
import {BatonError} from '../../support/errors.js'
import {createLogger} from '../../support/log.js'
import {checkWorkflow} from '../../workflow/check.js'
import type {Problem, WorkflowDefinition} from '../../workflow/definition.js'
import {findWorkflowFiles, readWorkflowFile} from '../../workflow/files.js'

/** Enough to keep the disk busy, and far below any limit on open files. */
const FILES_AT_ONCE = 16

export interface Finding extends Problem {
  /** The node's type and version, when the problem is one node's. */
  readonly type?: string
  readonly typeVersion?: number
}

export interface Verdict {
  readonly file: string
  readonly name: string
  readonly runnable: boolean
  readonly problems: readonly Finding[]
}

/** A verdict on each workflow in these files and folders, in order. A broken file is one verdict, not the end. */
export async function checkFiles(paths: readonly string[], settings: Settings): Promise<Verdict[]> {
  const files = await findWorkflowFiles(paths)
  const packages = packagesOnDemand(settings, createLogger({...settings.log, level: 'silent'}))
  const catalogue = createCatalogue(settings.nodes, packages)
  const verdicts: Verdict[][] = []
  const due = files.entries()
  const work = async (): Promise<void> => {
    for (const [index, file] of due) verdicts[index] = await checkFile(file, paths.includes(file), catalogue)
  }
  await Promise.all(Array.from({length: FILES_AT_ONCE}, work)).finally(() => packages.close())
  if (verdicts.some((some) => some.length > 0)) return verdicts.flat()
  throw noWorkflow(paths)
}

export function noWorkflow(paths: readonly string[]): BatonError {
  return new BatonError('notFound', 'no-workflow', `${paths.join(', ')}: there is no workflow here.`)
}

/** A file in a folder may hold credentials instead, but one that was named must hold a workflow. */
async function checkFile(file: string, wasNamed: boolean, catalogue: NodeCatalogue): Promise<Verdict[]> {
  const verdicts: Verdict[] = []
  try {
    for (const {definition} of await readWorkflowFile(file)) {
      const problems = findingsOf(await problemsOf(definition, catalogue), definition)
      verdicts.push({file, name: definition.name, runnable: problems.length === 0, problems})
    }
    if (verdicts.length > 0 || !wasNamed) return verdicts
    throw new BatonError('invalid', 'invalid_workflow', `${file}: it holds no workflow`)
  } catch (error) {
    if (!(error instanceof BatonError) || error.refusal === 'usage') throw error
    return [unreadable(file, error)]
  }
}

export function unreadable(file: string, {code, message}: BatonError): Verdict {
  return {file, name: basename(file), runnable: false, problems: [{node: null, code, message}]}
}

export function findingsOf(problems: readonly Problem[], definition: WorkflowDefinition): Finding[] {
  const nodes = new Map(definition.nodes.map((node) => [node.name, node]))
  return problems.map((problem) => {
    const node = problem.node === null ? undefined : nodes.get(problem.node)
    return {...problem, type: node?.type, typeVersion: node?.typeVersion}
  })
}

/** Where a workflow starts, and what is unfinished on its way, can be told only once all its nodes are known. */
async function problemsOf(definition: WorkflowDefinition, catalogue: NodeCatalogue): Promise<Problem[]> {
  const problems = await checkWorkflow(definition, catalogue)
  if (problems.length > 0) return problems
  const plan = await planWorkflow(definition, catalogue)
  const triggers = [...plan.nodes.values()].filter(({node, type}) => type?.trigger && !node.disabled)
  if (triggers.length === 0)
    return [{node: null, code: 'no_trigger', message: 'It has no trigger, so nothing can start it'}]
  return [...new Set(triggers.flatMap(({node}) => plan.issuesFrom(node.name)))].map(({node: {name}, message}) => ({
    node: name,
    code: 'unfinished_node',
    message: `Node "${name}" is not ready: ${message}`,
  }))
}
