import type {PlannedNode} from '../../engine/plan.js'
import {ANY, mergeNeeds} from '../../expressions/needs.js'
import {compileTemplate, isExpression} from '../../expressions/template.js'
import type {Json} from '../../support/json.js'
import type {StoredRuns} from './stored-runs.js'
import type {Earlier} from './tasks.js'

/** Reads as much of a waiting execution as the expressions of the node at which it waits can see. */
export async function earlierFor({node}: PlannedNode, executionId: string, storedRuns: StoredRuns): Promise<Earlier> {
  const needs = expressionsIn(node.parameters).flatMap((text) => compileTemplate(text).sandboxed?.needs ?? [])
  const {nodes} = mergeNeeds(needs)
  // The fields of a credential may be expressions too.
  const hasCredential = Object.keys(node.credentials ?? {}).length > 0
  const named = hasCredential || nodes.has(ANY) ? 'all' : [...nodes.keys()]
  const reading = hasCredential || needs.length > 0 ? await storedRuns.read('earlier', executionId, named) : undefined
  return reading?.result ?? {executionId, runData: {}, inputs: [[{json: {}}]], source: []}
}

/** Those that the node evaluates itself are among them, unlike in its compiled parameters. */
function expressionsIn(value: Json | undefined): string[] {
  if (isExpression(value)) return [value]
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(expressionsIn) : []
}
