import {defineNode} from '../define-node.js'

export const errorTrigger = defineNode({
  type: 'n8n-nodes-base.errorTrigger',
  versions: [1],
  trigger: {kind: 'error'},
  ports: () => ({inputs: 0}),
  run: ({items}) => ({outputs: [items]}),
})
