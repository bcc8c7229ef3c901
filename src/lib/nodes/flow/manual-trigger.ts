import {defineNode} from '../define-node.js'

export const manualTrigger = defineNode({
  type: 'n8n-nodes-base.manualTrigger',
  versions: [1],
  trigger: {kind: 'manual'},
  ports: () => ({inputs: 0}),
  run: ({items}) => ({outputs: [items]}),
})
