import type {Json} from '../../../support/json.js'
import type {Item} from '../../../workflow/items.js'
import {activity} from '../activity.js'
import type {Loose} from '../classes.js'
import {serialize} from '../node-call.js'
import type {Root} from './root.js'

/** `executeWorkflow`, for a node or a sub-node that runs a sub-workflow. */
export function workflowFunctions(root: Root): Loose {
  return {
    async executeWorkflow(
      {id, code}: {id?: string; code?: Json},
      items: Item[] = [{json: {}}],
      _callbacks?: unknown,
      {doNotWaitToFinish = false} = {},
    ) {
      await root.untilAnswered()
      const request = {id, code, items: serialize(items), awaited: !doNotWaitToFinish, standing: root.standing}
      return root.parent.call('runWorkflow', {...request, isKeyed: activity.getStore() !== undefined})
    },
  }
}
