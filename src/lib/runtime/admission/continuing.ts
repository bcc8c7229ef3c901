import {isDeepStrictEqual} from 'node:util'
import {nodeRunName} from '../../engine/effects.js'
import type {Wake} from '../../engine/host.js'
import type {RunExecutionData} from '../../engine/run-object.js'
import {entriesUnderWay, prepareRetry} from '../../engine/run-state.js'
import type {Continuation} from '../../store/queries/effects.js'
import type {Loaded} from '../../store/queries/executions.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Version} from '../workflows/versions.js'

/** A stored run, made ready for a new attempt. */
export interface Continued {
  readonly run: RunExecutionData
  readonly wake?: Wake
  readonly continues: Continuation
}

/** Changes the run in place. Of the nodes in `edited`, no saved result is taken over. */
export function continueFrom({row, run, wake}: Loaded, firstAttempt: string, edited: readonly string[]): Continued {
  prepareRetry(run)
  const underWay = entriesUnderWay(run)
  for (const entry of underWay) if (edited.includes(entry.node)) entry.round = undefined
  const nodeRuns = underWay
    .filter(({node}) => !edited.includes(node))
    .map(({node: name}) => nodeRunName({node: {name}, runIndex: run.resultData.runData[name]?.length ?? 0}))
  return {run, wake, continues: {firstAttempt, lastAttempt: row.id, nodeRuns}}
}

/** The nodes that would make other calls in the one version than in the other. */
export function editedNodes(before: Version, after: Version): string[] {
  const gist = (node: WorkflowNode | undefined): unknown =>
    node && [node.type, node.typeVersion, node.parameters, node.credentials, node.executeOnce]
  return before.definition.nodes
    .filter((node) => !isDeepStrictEqual(gist(node), gist(after.plan.nodes.get(node.name)?.node)))
    .map(({name}) => name)
}
