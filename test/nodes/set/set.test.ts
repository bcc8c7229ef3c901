import {describe, expect, test} from 'vitest'
import type {Json, JsonObject} from '../../../src/lib/support/json.js'
import {assign, execute, node, runNode, workflow} from '../../helpers/workflows.js'

const V = '={{ $json.v }}'
const edit = async (version: number, parameters: JsonObject, json: JsonObject = {}) =>
  (await runNode(`set@${version}`, parameters, [json]))[0]?.[0]
const person = {id: 1, address: {city: 'Oslo', zip: '0150'}}

describe('types', () => {
  test.each<[string, Json | undefined, Json]>([
    ['string', {a: 1}, '{"a":1}'],
    ['string', undefined, null],
    ['number', ' 1e3 ', 1000],
    ['number', true, 1],
    ['boolean', 'FALSE', false],
    ['boolean', '1', true],
    ['array', "['a']", ['a']],
    ['object', "{a: 'x',}", {a: 'x'}],
  ])('a %s field takes %j as %j', async (type, v, out) => {
    expect(await edit(3.4, assign({out: [type, V]}), {v})).toEqual({out})
  })

  test.each(['number', 'boolean', 'array', 'object'])(
    'a %s field refuses other text, unless told not to',
    async (type) => {
      await expect(edit(3.4, assign({out: [type, 'yes']}))).rejects.toThrow(`'out' expects a ${type}`)
      expect(await edit(3.4, assign({out: [type, 'yes']}, {options: {ignoreConversionErrors: true}}))).toEqual({
        out: 'yes',
      })
    },
  )

  test('null as a string is text in version 3, an error in 3.1 and null in 3.2', async () => {
    const parameters = {include: 'none', fields: {values: [{name: 'out', stringValue: V}]}}
    expect(await edit(3, parameters, {v: null})).toEqual({out: 'null'})
    await expect(edit(3.1, parameters, {v: null})).rejects.toThrow('expects a string')
    expect(await edit(3.2, parameters, {v: null})).toEqual({out: null})
  })

  test('versions 1 and 2 keep the other fields, and only 2 converts numbers', async () => {
    const parameters = {values: {number: [{name: 'n', value: '7'}], boolean: [{name: 'b', value: 'no'}]}}
    expect(await edit(1, parameters, {id: 1})).toEqual({id: 1, b: true, n: '7'})
    expect(await edit(2, {...parameters, keepOnlySet: true}, {id: 1})).toEqual({b: true, n: 7})
  })
})

describe('the other fields', () => {
  test.each<[JsonObject, JsonObject]>([
    [{}, {}],
    [{includeOtherFields: true}, person],
    [
      {includeOtherFields: true, include: 'selected', includeFields: 'id, address.city'},
      {id: 1, city: 'Oslo'},
    ],
    [{includeOtherFields: true, include: 'except', excludeFields: 'id,address.zip'}, {address: {city: 'Oslo'}}],
  ])('with %j are %j', async (parameters, kept) => {
    expect(await edit(3.4, assign({x: 1}, parameters), person)).toEqual({...kept, x: 1})
  })

  test('are changed by dot notation without touching the input', async () => {
    const parameters = assign({'address.city': 'Rome', 'tags[0]': 'a'}, {includeOtherFields: true})
    expect(await edit(3.4, parameters, person)).toEqual({id: 1, address: {city: 'Rome', zip: '0150'}, tags: ['a']})
    expect(person.address.city).toBe('Oslo')
    expect(await edit(3.4, assign({'a.b': 1}, {options: {dotNotation: false}}))).toEqual({'a.b': 1})
  })
})

describe('JSON mode', () => {
  test.each<[string, Json, Json]>([
    ['={"out": {{ $json.v }} }', {a: [1]}, {a: [1]}],
    ['={"out": "{{ $json.v }}"}', 'two\nlines', 'two\nlines'],
    ['={"out": "{{ $json.v }}=x"}', '{{ 1 }}', '{{ 1 }}=x'],
    [V, {out: 1}, 1],
    ['{out: [1,],}', null, [1]],
  ])('fills %s with %j', async (jsonOutput, v, out) => {
    expect(await edit(3.4, {mode: 'raw', jsonOutput}, {v})).toEqual({out})
  })

  test.each([[[1]], [null]])('refuses %j, which is no object', async (v) => {
    await expect(edit(3.4, {mode: 'raw', jsonOutput: V}, {v})).rejects.toThrow('item 0 does not contain a valid JSON')
  })
})

test.each<[number, JsonObject, string[]]>([
  [2, {}, ['data']],
  [3.3, {includeOtherFields: true}, []],
  [3.3, {options: {includeBinary: true}}, ['data']],
  [3.4, {includeOtherFields: true}, ['data']],
  [3.4, {includeOtherFields: true, options: {stripBinary: true}}, []],
  [3.4, assign({copy: ['binary', 'data']}), ['copy']],
])('version %s with %j puts out the files %j', async (version, parameters, names) => {
  const items = [{json: {}, binary: {data: {data: 'eA==', mimeType: 'text/plain'}}}]
  const result = await execute(workflow([node('Set', `set@${version}`, parameters)], ['Start > Set']), {items})
  expect(Object.keys(result.items('Set')[0]?.binary ?? {})).toEqual(names)
})

test('a manual run can duplicate items', async () => {
  expect(await runNode('set@3.4', assign({x: 1}, {duplicateItem: true, duplicateCount: 1}), [{}])).toEqual([
    [{x: 1}, {x: 1}],
  ])
})
