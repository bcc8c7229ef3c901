import {defineNode} from '../define-node.js'

export const noOp = defineNode({
  type: 'n8n-nodes-base.noOp',
  versions: [1],
  isBrief: true,
  run: ({items}) => ({outputs: [items]}),
})
