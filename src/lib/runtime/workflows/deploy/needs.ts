import type {NodeNeeds} from '../../../engine/node-type.js'
import type {PlannedNode} from '../../../engine/plan.js'
import type {TableReference} from '../../../engine/tables.js'
import {variablesRead} from '../../../expressions/variables-read.js'
import type {Database} from '../../../store/database.js'
import {BatonError} from '../../../support/errors.js'
import {credentialNameOf, type Problem} from '../../../workflow/definition.js'
import {credentialFor} from '../../credentials/stored-credentials.js'
import {findTable} from '../../data/tables/lookup.js'
import type {Revision} from '../deployment.js'
import {calleesOf, dependentsAmong, startsOnlyByHand} from '../publishing.js'
import type {Version} from '../versions.js'

/** What an instance has to offer a workflow. */
export interface Stock {
  readonly revision: Revision
  readonly database: Database
  /** The names of the tables that workflows make themselves, in lower case. */
  readonly madeTables: ReadonlySet<string>
  /** The version of a workflow that is going to be published. */
  published(workflowId: string): Promise<Version> | Version | undefined
}

/** The credentials, variables, tables and other workflows that a version uses and would not find. */
export async function unmetNeeds(version: Version, stock: Stock): Promise<Problem[]> {
  const problems: Problem[] = []
  for (const planned of nodesInUse(version)) {
    const {node} = planned
    const lacks = (code: string, what: string): number =>
      problems.push({node: node.name, code, message: `Node "${node.name}" ${what}`})
    const {credentialTypes = Object.keys(node.credentials ?? {}), table} = needsOf(planned)
    for (const type of credentialTypes) {
      if (credentialFor(stock.revision, node, type)) continue
      const name = credentialNameOf(node, type)
      const namesakes = stock.revision.credentials.filter((each) => each.type === type && each.name === name)
      const why = namesakes.length > 1 ? 'and several have that name' : 'which does not exist here'
      const named = `uses the ${type} credential "${name}", ${why}`
      lacks('missing_credential', node.credentials?.[type] ? named : `needs a ${type} credential, and names none`)
    }
    for (const key of variablesRead(node.parameters)) {
      if (!Object.hasOwn(stock.revision.variables, key))
        lacks('missing_variable', `reads the variable ${key}, which is not set here`)
    }
    if (table && !(await hasTable(table, stock)))
      lacks('missing_table', `uses the data table "${table.name ?? table.id}", which does not exist here`)
  }
  const others = startsOnlyByHand(version)
    ? calleeProblems(version, stock)
    : await errorWorkflowProblems(version, stock)
  return [...problems, ...others]
}

/** What would be missed if a workflow were unpublished while these others stay. */
export function strandedBy(id: string, staying: readonly Version[]): Problem[] {
  return dependentsAmong(staying, id).map(({name, use}) => ({
    node: null,
    code: 'still-needed',
    message: `It would be unpublished, and is the ${use} of "${name}", which stays published`,
  }))
}

export function tablesMadeBy(versions: readonly Version[]): Set<string> {
  return new Set(versions.flatMap(nodesInUse).flatMap((planned) => needsOf(planned).makesTable?.toLowerCase() ?? []))
}

function needsOf({node, type}: PlannedNode): NodeNeeds {
  return type?.needs?.(node) ?? {}
}

/** Authors leave nodes lying on the canvas, and what those would need stops no run. */
function nodesInUse({plan: {graph, nodes}, triggers}: Version): PlannedNode[] {
  const reached = new Set(triggers.flatMap(({planned}) => [...graph.reachableFrom(planned.node.name)]))
  const enabled = (names: Iterable<string>): PlannedNode[] =>
    [...names].flatMap((name) => nodes.get(name) ?? []).filter(({node}) => !node.disabled)
  const roots = enabled(reached)
  return [...new Set([...roots, ...roots.flatMap(({node}) => enabled(graph.allBeneath(node.name)))])]
}

async function hasTable(table: TableReference, {database, madeTables}: Stock): Promise<boolean> {
  if (table.name && madeTables.has(table.name.toLowerCase())) return true
  try {
    return Boolean(await database.read(() => findTable(table, false)))
  } catch (error) {
    if (error instanceof BatonError && ['no-table', 'ambiguous-name'].includes(error.code)) return false
    throw error
  }
}

/** Publishing checks this of any workflow that can be published. */
function calleeProblems(version: Version, stock: Stock): Problem[] {
  return [...new Set(calleesOf(version))]
    .filter((id) => !stock.published(id))
    .map((id) => ({
      node: null,
      code: 'unpublished-callee',
      message: `It calls workflow ${id}, which would not be published`,
    }))
}

async function errorWorkflowProblems({definition}: Version, stock: Stock): Promise<Problem[]> {
  const id = definition.settings.errorWorkflow
  if (!id || id === 'DEFAULT') return []
  const handler = await stock.published(id)
  if (handler?.triggersOf('error').length) return []
  const message = `Its error workflow ${id} ${handler ? 'has no Error Trigger' : 'would not be published'}`
  return [{node: null, code: 'missing_error_workflow', message}]
}
