import {expect, test} from 'vitest'
import {parseWorkflow} from '../../src/lib/workflow/parse.js'

const bare = {name: 'A', type: 'n8n-nodes-base.noOp'}

test('a node gets what its file leaves out, and keeps what baton does not know', () => {
  const {nodes} = parseWorkflow({
    nodes: [
      {...bare, notes: 'kept'},
      {type: 'x', typeVersion: '2.1'},
    ],
  })
  expect(nodes).toEqual([
    {...bare, notes: 'kept', typeVersion: 1, position: [0, 0], parameters: {}},
    {name: 'Node 2', type: 'x', typeVersion: 2.1, position: [0, 0], parameters: {}},
  ])
})

test('a credential may be a bare name, and its id a number', () => {
  const {nodes} = parseWorkflow({nodes: [{...bare, credentials: {smtp: 'Mail', postgres: {id: 7, name: 'Db'}}}]})
  expect(nodes[0]?.credentials).toEqual({smtp: {id: null, name: 'Mail'}, postgres: {id: '7', name: 'Db'}})
})

test('a branch may be null or a lone connection, and an index may be text or absent', () => {
  const {connections} = parseWorkflow({
    nodes: [],
    connections: {A: {main: [null, {node: 'B', index: '1'}, [{node: 'C'}]]}},
  })
  expect(connections.A?.main).toEqual([
    [],
    [{node: 'B', type: 'main', index: 1}],
    [{node: 'C', type: 'main', index: 0}],
  ])
})

test('settings may be JSON text, and pinned items may lack their wrapper', () => {
  const parsed = parseWorkflow({nodes: [], settings: '{"timezone": "Asia/Tokyo", "other": 1}', pinData: {A: [{n: 1}]}})
  expect(parsed).toMatchObject({settings: {timezone: 'Asia/Tokyo', other: 1}, pinData: {A: [{json: {n: 1}}]}})
})

test('what has been parsed parses to itself', () => {
  const once = parseWorkflow({nodes: [{...bare, credentials: {smtp: 'Mail'}}], connections: {A: {main: [null]}}})
  expect(parseWorkflow(JSON.parse(JSON.stringify(once)))).toEqual(once)
})

test.each([
  [{name: 'package'}, 'not a workflow'],
  [{nodes: [3]}, 'Node 1 is not an object'],
  [{nodes: [{name: 'A'}]}, 'Node "A" has no type'],
  [{nodes: [{...bare, typeVersion: 'new'}]}, 'typeVersion of node "A"'],
  [{nodes: [{...bare, parameters: {a: JSON.parse('['.repeat(200) + ']'.repeat(200))}}]}, 'nested more than 100'],
  [{nodes: [], connections: {A: {main: [[{}]]}}}, 'from node "A" names no node'],
  [{nodes: [], connections: {A: {main: [[{node: 'B', index: 1e9}]]}}}, 'cannot exist'],
])('refusal %# names its cause', (value, cause) => {
  expect(() => parseWorkflow(value)).toThrow(
    expect.objectContaining({refusal: 'invalid', message: expect.stringContaining(cause)}),
  )
})
