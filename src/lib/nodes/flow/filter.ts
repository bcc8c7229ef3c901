import {defineTwoWayNode} from '../conditions/two-way.js'

export const filter = defineTwoWayNode({
  type: 'n8n-nodes-base.filter',
  outputs: 1,
  combinator: {name: 'combineConditions', any: 'OR'},
})
