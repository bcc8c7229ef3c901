import {expect, test} from 'vitest'
import {onceEach} from '../../src/lib/packages/adapter/approved-calls.js'

const resultOf = (action, json) => ({action: {type: 'ai_tool', ...action}, data: {data: {ai_tool: [[{json}]]}}})

function answered(itemIndex: number, id: string, n: number, approved: boolean) {
  const hitl = {gatedToolNodeName: 'Pay', toolName: 'pay', originalInput: {n}}
  return resultOf({nodeName: 'Ask', id, metadata: {itemIndex, hitl}}, {data: {approved}})
}

const paying = (itemIndex: number, id: string, n: number) => ({
  nodeName: 'Pay',
  id,
  input: {tool: 'pay', n},
  metadata: {itemIndex, parentNodeName: 'Ask'},
})

test('an approved call runs once, for its own item, and the other items keep their results', () => {
  const others = [resultOf({nodeName: 'Look', id: 'a', metadata: {itemIndex: 0}}, {}), answered(2, 'c', 3, false)]
  const actions = [0, 1, 2].map((itemIndex) => paying(itemIndex, 'b', 2))
  expect(onceEach({actions}, [...others, answered(1, 'b', 2, true)])).toEqual({
    actions: [paying(1, 'b', 2)],
    unused: others,
  })
})

test('calls of different items that share an id are told apart by their arguments and their verdicts', () => {
  const results = [answered(0, 'x', 1, true), answered(1, 'x', 2, true), answered(2, 'x', 2, false)]
  const actions = [0, 1, 2].flatMap((itemIndex) => [paying(itemIndex, 'x', 1), paying(itemIndex, 'x', 2)])
  expect(onceEach({actions}, results).actions).toEqual([paying(0, 'x', 1), paying(1, 'x', 2)])
})
