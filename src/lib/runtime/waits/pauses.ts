import type {PlannedNode} from '../../engine/plan.js'
import {ANY, mergeNeeds} from '../../expressions/needs.js'
import {compileTemplate, isExpression} from '../../expressions/template.js'
import type {Json, JsonObject} from '../../support/json.js'
import type {StoredRuns} from '../data/stored-runs/stored-runs.js'
import type {Earlier} from '../data/stored-runs/tasks.js'

/** Reads as much of a waiting execution as the expressions of the node at which it waits can see. */
export async function earlierFor({node}: PlannedNode, executionId: string, storedRuns: StoredRuns): Promise<Earlier> {
  const seenBy = async (fields: JsonObject): Promise<Earlier> => {
    const needs = expressionsIn(fields).flatMap((text) => compileTemplate(text).sandboxed?.needs ?? [])
    const {nodes, input} = mergeNeeds(needs)
    const sight = {
      nodes: nodes.has(ANY) ? ('all' as const) : [...nodes.keys()],
      wholeInput: [...input].some((member) => member !== 'item' && member !== 'first'),
    }
    const reading = needs.length > 0 ? await storedRuns.read('earlier', executionId, sight) : undefined
    return reading?.result ?? {executionId, runData: {}, inputs: [[{json: {}}]], source: []}
  }
  return {...(await seenBy(node.parameters)), seenBy}
}

/** Those that the node evaluates itself are among them, unlike in its compiled parameters. */
function expressionsIn(value: Json | undefined): string[] {
  if (isExpression(value)) return [value]
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(expressionsIn) : []
}
