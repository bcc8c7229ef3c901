import {NodeOperationError} from '../../engine/errors.js'
import type {ParentExecution, RunStart} from '../../engine/run-object.js'
import {BatonError} from '../../support/errors.js'
import type {JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import type {PlannedTrigger, Version} from '../workflows/versions.js'

// Where a run begins can be told only once all of its workflow's nodes are known, so each of these refuses first.

/**
 * Where a run begins that no call or tick has started: at the Execute Workflow Trigger, else the Manual Trigger, else
 * the only trigger. A run by hand prefers the Manual Trigger.
 */
export function startOf(version: Version, input: readonly JsonObject[], isByHand: boolean): RunStart {
  version.assertRunnable()
  const [called, manual] = [version.triggersOf('subWorkflow'), version.triggersOf('manual')]
  const others = version.triggers.filter(({trigger}) => trigger.kind !== 'evaluation')
  const triggers = others.length > 0 ? others : version.triggers
  const [chosen]: readonly (PlannedTrigger | undefined)[] = [
    ...(isByHand ? [...manual, ...called] : [...called, ...manual]),
    ...(triggers.length === 1 ? triggers : []),
  ]
  if (!chosen) {
    const why =
      triggers.length === 0 ? 'has no trigger' : 'has several triggers; add a Manual Trigger to say where to start'
    throw new BatonError('invalid', 'no-start', `Workflow "${version.definition.name}" ${why}.`)
  }
  return startAt(chosen, input)
}

export function evaluationStartOf(version: Version, input: readonly JsonObject[]): RunStart | undefined {
  version.assertRunnable()
  const [chosen] = version.triggersOf('evaluation')
  return chosen && startAt(chosen, input)
}

export function chatStartOf(version: Version, input: readonly JsonObject[]): RunStart {
  version.assertRunnable()
  const chosen = version.triggersOf('call').find(({trigger}) => trigger.isChat)
  if (!chosen) throw new BatonError('invalid', 'no-start', `Workflow "${version.definition.name}" has no Chat Trigger.`)
  return startAt(chosen, input)
}

export function childStartOf(version: Version, items: readonly Item[], parentExecution: ParentExecution): RunStart {
  version.assertRunnable()
  const chosen = version.triggersOf('subWorkflow')[0] ?? version.triggersOf('manual')[0]
  if (!chosen) throw new NodeOperationError(`Workflow "${version.definition.name}" has no Execute Workflow Trigger`)
  return {node: chosen.planned.node.name, items: [[...items]], parentExecution}
}

function startAt({planned, trigger}: PlannedTrigger, input: readonly JsonObject[]): RunStart {
  const itemFor = trigger.kind === 'call' ? trigger.itemFor : undefined
  return {node: planned.node.name, items: [input.map((json) => itemFor?.(json) ?? {json})]}
}
