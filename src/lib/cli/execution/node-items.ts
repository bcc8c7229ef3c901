import {BatonError} from '../../support/errors.js'
import type {JsonObject} from '../../support/json.js'
import {suggestion} from '../../support/suggestion.js'
import type {Execution} from '../api/client.js'

/** The `json` of all that a node put out, run by run and output by output. */
export async function itemsOfNode({id, data, workflowData}: Execution, node: string): Promise<JsonObject[]> {
  const {runData} = data.resultData
  const runs = Object.hasOwn(runData, node) ? runData[node] : undefined
  if (runs) {
    const outputs = runs.flatMap((run) => Object.values(run.data ?? {}).flatMap((ports) => ports ?? []))
    return outputs.flatMap((items) => items ?? []).map(({json}) => json)
  }
  const names = workflowData.nodes.map(({name}) => name)
  const message = names.includes(node)
    ? `Node "${node}" has no saved run in execution ${id}.`
    : `Execution ${id} has no node "${node}".${await suggestion(node, names)}`
  throw new BatonError('notFound', 'no-node', message)
}
