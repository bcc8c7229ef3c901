import {describe, expect, test} from 'vitest'
import type {Json, JsonObject} from '../../../src/lib/support/json.js'
import {execute, itemsOf, node, runNode, workflow} from '../../helpers/workflows.js'

const rows = (...values: Json[]) => values.map((v) => ({v}))
const by = (...sortField: JsonObject[]) => ({sortFieldsUi: {sortField}})

test.each<[JsonObject, number[]]>([
  [{}, [1]],
  [{maxItems: 2, keep: 'lastItems'}, [2, 3]],
  [{maxItems: 9, keep: 'lastItems'}, [1, 2, 3]],
  [{maxItems: '={{ 0 }}', keep: 'lastItems'}, []],
])('Limit with %j keeps %j', async (parameters, kept) => {
  expect(await runNode('limit', parameters, rows(1, 2, 3))).toEqual([rows(...kept)])
})

describe('Sort', () => {
  test('ignores case and keeps ties in order', async () => {
    expect(await runNode('sort', by({fieldName: 'v'}), rows('b', 'A', 'B', 'a'))).toEqual([rows('A', 'a', 'b', 'B')])
  })

  test('breaks ties by later fields', async () => {
    const input = [2, 1, 1].map((v, n) => ({v, o: {n}}))
    const sorted = await runNode('sort', by({fieldName: 'v'}, {fieldName: 'o.n', order: 'descending'}), input)
    expect(sorted).toEqual([[input[2], input[1], input[0]]])
  })

  test('names a field that no item has', async () => {
    await expect(runNode('sort', by({fieldName: 'x'}), rows(1))).rejects.toMatchObject({
      message: "No item has the field 'x'",
      context: {parameter: 'sortFieldsUi'},
    })
  })

  test('by code keeps lineage', async () => {
    const sort = node('Sort', 'sort', {type: 'code', code: 'return b.json.v - a.json.v // falling'})
    const {items} = await execute(workflow([sort], ['Start > Sort']), {items: itemsOf(...rows(1, 3, 2))})
    expect(items('Sort').map(({pairedItem}) => pairedItem)).toEqual([{item: 1}, {item: 2}, {item: 0}])
  })

  test('at random reorders and loses nothing', async () => {
    const input = rows(...Array(50).keys())
    const [shuffled = []] = await runNode('sort', {type: 'random'}, input)
    expect(shuffled).not.toEqual(input)
    expect(new Set(shuffled)).toEqual(new Set(input))
  })
})

describe('Summarize', () => {
  const of = (aggregation: string, rest = {}) => ({fieldsToSummarize: {values: [{aggregation, field: 'v', ...rest}]}})

  test.each<[string, JsonObject, JsonObject]>([
    ['sum', {}, {sum_v: 9}],
    ['average', {}, {average_v: 3}],
    ['min', {}, {min_v: 1}],
    ['max', {}, {max_v: '7'}],
    ['count', {}, {count_v: 4}],
    ['count', {includeEmpty: true}, {count_v: 6}],
    ['countUnique', {}, {unique_count_v: 3}],
    ['append', {}, {appended_v: [4, 1, 4, '7']}],
    ['concatenate', {separateBy: 'other', customSeparator: '|'}, {concatenated_v: '4|1|4|7'}],
  ])('%s with %j gives %j', async (aggregation, rest, expected) => {
    expect(await runNode('summarize@1.1', of(aggregation, rest), rows(4, 1, null, 4, '', '7'))).toEqual([[expected]])
  })

  test.each([
    ['summarize@1', '[{"sum_v":4,"g_k":"2"},{"sum_v":2,"g_k":"1"}]'],
    ['summarize@1.1', '[{"sum_v":4,"g_k":2},{"sum_v":2,"g_k":1}]'],
    ['itemLists@1', '[{"g.k":"1","sum_v":2},{"g.k":"2","sum_v":4}]'],
    ['itemLists@3', '[{"g_k":"1","sum_v":2},{"g_k":"2","sum_v":4}]'],
  ])('%s spells and orders groups as %s', async (type, expected) => {
    const input = [2, 1, 2].map((k, index) => ({g: {k}, v: index + 1}))
    const [groups] = await runNode(type, {operation: 'summarize', ...of('sum'), fieldsToSplitBy: 'g.k'}, input)
    expect(JSON.stringify(groups)).toBe(expected)
  })

  test('a group called __proto__ stays data', async () => {
    const options = {outputFormat: 'singleItem', skipEmptySplitFields: true}
    const result = await runNode(
      'summarize@1.1',
      {...of('count'), fieldsToSplitBy: 'v', options},
      rows('__proto__', ''),
    )
    expect(JSON.stringify(result)).toBe('[[{"__proto__":{"count_v":1}}]]')
  })

  test('only the first version insists on its fields', async () => {
    await expect(runNode('summarize@1', of('sum'), [{}])).rejects.toThrow("No item has the field 'v'")
    expect(await runNode('summarize@1.1', of('sum'), [{}])).toEqual([[{sum_v: 0}]])
  })
})

describe('Item Lists', () => {
  test('reads the old lists of field names', async () => {
    const fieldsToInclude = {fields: [{fieldName: '={{ "a" }}'}]}
    const parameters = {aggregate: 'aggregateAllItemData', include: 'specifiedFields', fieldsToInclude}
    const result = await runNode('itemLists@2', {operation: 'aggregateItems', ...parameters}, [{a: 1, b: 2}])
    expect(result).toEqual([[{data: [{a: 1}]}]])
  })

  test('grows more lenient about what it splits', async () => {
    const split = (version: number, v?: Json) => runNode(`itemLists@${version}`, {fieldToSplitOut: 'v'}, [{v}])
    await expect(split(1, {a: 1})).rejects.toThrow('is not a list')
    await expect(split(2)).rejects.toThrow('is missing')
    await expect(split(2.1, 'text')).rejects.toThrow('is not a list')
    expect(await split(2.1)).toEqual([[]])
    expect(await split(2.2, 'text')).toEqual([rows('text')])
  })
})

describe('Rename Keys', () => {
  const replacing = (searchRegex: string, replaceRegex: string, options = {}) => ({
    additionalOptions: {regexReplacement: {replacements: [{searchRegex, replaceRegex, options}]}},
  })

  test('moves nested fields without changing its input', async () => {
    const input = {a: {b: 1, c: 2}}
    const keys = {key: [{currentKey: 'a.b', newKey: 'x.y'}]}
    expect(await runNode('renameKeys', {keys}, [input])).toEqual([[{a: {c: 2}, x: {y: 1}}]])
    expect(input).toEqual({a: {b: 1, c: 2}})
  })

  test.each([
    [0, {n1: {X2: [{x3: 0}]}}],
    [2, {n1: {n2: [{x3: 0}]}}],
    [-1, {n1: {n2: [{n3: 0}]}}],
  ])('replaces a pattern down to depth %i', async (depth, expected) => {
    const parameters = replacing('x(\\d)', 'n$1', {depth, caseInsensitive: true})
    expect(await runNode('renameKeys', parameters, [{x1: {X2: [{x3: 0}]}}])).toEqual([[expected]])
  })

  test('a key renamed to __proto__ stays data', async () => {
    const result = await runNode('renameKeys', replacing('^a$', '__proto__'), [{a: {b: 1}}])
    expect(JSON.stringify(result)).toBe('[[{"__proto__":{"b":1}}]]')
  })

  test('a pattern that never ends leaves the process free to stop it', async () => {
    const definition = workflow([node('Rename', 'renameKeys', replacing('^(a+)+$', ''))], ['Start > Rename'])
    const host = {signal: AbortSignal.timeout(300)}
    const {status} = await execute(definition, {items: itemsOf({[`${'a'.repeat(60)}!`]: 1}), host})
    expect(status).toBe('error')
  })
})
