import fc from 'fast-check'
import {describe, expect, test} from 'vitest'
import {isFuzzyEqual, matchItems} from '../../../src/lib/nodes/merge/match.js'
import type {Json, JsonObject} from '../../../src/lib/support/json.js'
import {execute, itemsOf, node, workflow} from '../../helpers/workflows.js'

async function merge(version: number, parameters: JsonObject, ...inputs: JsonObject[][]) {
  const feeders = inputs.map((_, input) => node(`In ${input}`, 'noOp'))
  const links = feeders.map(({name}, input) => `Start > ${name} > ${input}:Merge`)
  const pinData = Object.fromEntries(feeders.map(({name}, input) => [name, inputs[input]]))
  const {json, error} = await execute(
    workflow([...feeders, node('Merge', `merge@${version}`, parameters)], links, {pinData}),
  )
  if (error) throw new Error(error.message)
  return json('Merge')
}

const [a1, a2] = [
  {id: 1, a: 'x'},
  {id: 2, a: 'y'},
]
const [b1, b3, again] = [
  {id: 1, b: 'p'},
  {id: 3, b: 'q'},
  {id: 1, b: 'r'},
]
const joined = [
  {...a1, ...b1},
  {...a1, ...again},
]
const byId = {mode: 'combine', fieldsToMatchString: 'id'}
const byPosition = {mode: 'combine', combineBy: 'combineByPosition'}
const clash = (values: JsonObject) => ({clashHandling: {values}})

test.each<[number, JsonObject, JsonObject[]]>([
  [3.2, {}, [a1, a2, b1, b3, again]],
  [3.2, byId, joined],
  [3.2, {...byId, options: {multipleMatches: 'first'}}, joined.slice(0, 1)],
  [3.2, {...byId, outputDataFrom: 'input2'}, [b1, again]],
  [
    3.2,
    {...byId, joinMode: 'keepNonMatches'},
    [
      {...a2, _source: 'input1'},
      {...b3, _source: 'input2'},
    ],
  ],
  [3.2, {...byId, joinMode: 'keepEverything'}, [...joined, a2, b3]],
  [3.2, {...byId, joinMode: 'enrichInput1'}, [...joined, a2]],
  [3.2, {...byId, joinMode: 'enrichInput2'}, [...joined, b3]],
  [
    3.2,
    byPosition,
    [
      {...a1, ...b1},
      {...a2, ...b3},
    ],
  ],
  [
    3.2,
    {mode: 'combine', combineBy: 'combineAll'},
    [a1, a2].flatMap((a) => [b1, b3, again].map((b) => ({...a, ...b}))),
  ],
  [3.2, {mode: 'chooseBranch', useDataOfInput: 2}, [b1, b3, again]],
  [3.2, {mode: 'chooseBranch', output: 'empty'}, [{}]],
  [2.1, {mode: 'combine', mergeByFields: {values: [{field1: 'id', field2: 'id'}]}}, joined],
  [
    2.1,
    {mode: 'combine', combinationMode: 'mergeByPosition', options: {includeUnpaired: true}},
    [{...a1, ...b1}, {...a2, ...b3}, again],
  ],
  [2.1, {mode: 'chooseBranch', output: 'input2'}, [b1, b3, again]],
  [1, {mode: 'mergeByKey', propertyName1: 'id', propertyName2: 'id'}, [{...a1, ...again}, a2]],
  [1, {mode: 'removeKeyMatches', propertyName1: 'id', propertyName2: 'id'}, [a2]],
  [1, {mode: 'mergeByIndex', join: 'outer'}, [{...a1, ...b1}, {...a2, ...b3}, again]],
  [1, {mode: 'wait'}, [{}]],
])('version %s with %j', async (version, parameters, expected) => {
  expect(await merge(version, parameters, [a1, a2], [b1, b3, again])).toEqual(expected)
})

describe('a clash', () => {
  const [left, right] = [
    {id: 1, o: {a: 1}, s: 'kept'},
    {id: 1, o: {b: 2}, s: ''},
  ]

  test.each<[JsonObject, JsonObject]>([
    [{resolveClash: 'preferLast'}, {id: 1, o: {a: 1, b: 2}, s: ''}],
    [{resolveClash: 'preferLast', mergeMode: 'shallowMerge'}, right],
    [
      {resolveClash: 'preferLast', overrideEmpty: true},
      {id: 1, o: {a: 1, b: 2}, s: 'kept'},
    ],
    [{resolveClash: 'preferInput1', mergeMode: 'shallowMerge'}, left],
    [{resolveClash: 'addSuffix'}, {id_1: 1, o_1: {a: 1}, s_1: 'kept', id_2: 1, o_2: {b: 2}, s_2: ''}],
  ])('is settled by %j, and the inputs stay as they were', async (values, expected) => {
    expect(await merge(3.2, {...byId, options: clash(values)}, [left], [right])).toEqual([expected])
    expect([left.o, right.o]).toEqual([{a: 1}, {b: 2}])
  })

  test('among three inputs goes to the one that is preferred', async () => {
    const parameters = {...byPosition, numberInputs: 3, options: clash({resolveClash: 'preferInput2'})}
    expect(await merge(3.2, parameters, [{k: 1}], [{k: 2}], [{k: 3}])).toEqual([{k: 2}])
  })

  test('over __proto__ is one over data', async () => {
    const [one, two] = ['a', 'b'].map((key) => JSON.parse(`{"__proto__": {"${key}": 1}}`))
    expect(JSON.stringify(await merge(3.2, byPosition, [one], [two]))).toBe('[{"__proto__":{"a":1,"b":1}}]')
  })
})

test('only a fuzzy comparison matches a number with its text', async () => {
  expect(await merge(3.2, byId, [{id: 1}], [{id: '1'}])).toEqual([])
  expect(await merge(3.2, {...byId, options: {fuzzyCompare: true}}, [{id: 1}], [{id: '1'}])).toEqual([{id: '1'}])
})

test('a join needs its fields to be named', async () => {
  await expect(merge(3.2, {mode: 'combine'}, [a1], [b1])).rejects.toThrow('Name the fields to match')
})

test('the index finds every match that comparing all pairs would', () => {
  const value = fc.constantFrom<Json>(
    0,
    1,
    '0',
    '1',
    true,
    'TRUE',
    false,
    '',
    null,
    [],
    '[]',
    [1],
    '[1]',
    {a: 1},
    '{"a":1}',
    1e21,
    '1e+21',
  )
  const rules = {leftFields: ['v'], rightFields: ['v'], dotNotation: true, isFuzzy: true, firstOnly: false}
  const property = fc.property(value, value, (left, right) => {
    const {pairs} = matchItems(itemsOf({v: left}), itemsOf({v: right}), rules)
    return pairs.length === Number(isFuzzyEqual(left, right))
  })
  fc.assert(property, {seed: 1, numRuns: 2000})
})
