import {chain, nodes} from '../helpers/instance.js'

const isBig = nodes.node('Big', 'if', 1, {
  conditions: {number: [{value1: '={{ $json.n }}', operation: 'larger', value2: 9}]},
})
export const doubling = (factor = 2) => {
  const workflow = chain([nodes.called(), isBig, nodes.set(`{n: $json.n * ${factor}}`), nodes.fail()])
  workflow.connections.Big.main.push(workflow.connections.Set.main.pop())
  return {...workflow, name: 'Doubling'}
}
export const testOf = (...cases: object[]) => ({workflow: 'a.json', cases})
export const good = {name: 'doubles', input: {n: 10}, expect: {output: [{n: 20}]}}
