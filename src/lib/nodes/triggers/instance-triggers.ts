import type {NodeType} from '../../engine/node-type.js'
import type {PublishingEvent} from '../../engine/trigger.js'
import {defineNode} from '../define-node.js'

/** Workflows compare the labels, so they are n8n's. */
function triggerOn(type: string, labels: Partial<Record<PublishingEvent, string>>): NodeType {
  return defineNode({
    type,
    versions: [1],
    trigger: {
      kind: 'publishing',
      itemFor({parameters: {events}}, event, workflowId, time) {
        if (!labels[event] || !Array.isArray(events) || !events.includes(event)) return undefined
        return {json: {event: labels[event], timestamp: new Date(time).toISOString(), workflow_id: workflowId}}
      },
    },
    ports: () => ({inputs: 0}),
    run: ({items}) => ({outputs: [items]}),
  })
}

export const n8nTrigger = triggerOn('n8n-nodes-base.n8nTrigger', {
  activate: 'Workflow published',
  update: 'Workflow updated',
  init: 'Instance started',
})

export const workflowTrigger = triggerOn('n8n-nodes-base.workflowTrigger', {
  activate: 'Workflow activated',
  update: 'Workflow updated',
})
