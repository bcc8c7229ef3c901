import {defineTwoWayNode} from '../conditions/two-way.js'

export const ifNode = defineTwoWayNode({
  type: 'n8n-nodes-base.if',
  outputs: 2,
  combinator: {name: 'combineOperation', any: 'any'},
})
