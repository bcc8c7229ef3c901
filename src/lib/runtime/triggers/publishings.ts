import type {Trigger} from '../../engine/trigger.js'
import {isJsonObject} from '../../support/json.js'
import type {KeptTrigger} from './kept-trigger.js'

export interface Publishing {
  /** Tells it from every other of its workflow. */
  readonly key: string
  /** Whether it took the place of a published version. A new leader does not know. */
  readonly isUpdate?: boolean
}

/** The node remembers the last publishing that it has been told of, so that each starts one execution, under any leader. */
export async function announce(
  trigger: Trigger & {kind: 'publishing'},
  kept: KeptTrigger,
  {key, isUpdate}: Publishing,
): Promise<void> {
  const {
    planned: {node},
    version,
    parts,
  } = kept
  const context = kept.context()
  const staticData = await context.staticData()
  const remembered = staticData[`node:${node.name}`]
  const last = isJsonObject(remembered) ? remembered.publishing : undefined
  const event = last === key ? 'init' : (isUpdate ?? last !== undefined) ? 'update' : 'activate'
  staticData[`node:${node.name}`] = {publishing: key}
  const item = trigger.itemFor(node, event, version.workflowId, parts.clock.now())
  if (item) await kept.startWhilePublished({items: [[item]], staticData: context.takeStaticChange()})
  else await context.saveStaticData()
}
