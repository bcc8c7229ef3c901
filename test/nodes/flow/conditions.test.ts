import {describe, expect, test} from 'vitest'
import {readSettings} from '../../../src/lib/config/settings.js'
import {createSandbox} from '../../../src/lib/sandbox/pool.js'
import type {Json, JsonObject} from '../../../src/lib/support/json.js'
import {createLogger} from '../../../src/lib/support/log.js'
import {condition, execute, itemsOf, node, runNode, workflow} from '../../helpers/workflows.js'

const V = '={{ $json.v }}'
const values = (...all: (Json | undefined)[]) => all.map((v) => ({v}))
const holds = async (v: Json | undefined, operator: string, right?: Json, options?: JsonObject) =>
  (await runNode('if@2.2', {conditions: condition(V, operator, right, options)}, [{v}]))[0]?.length === 1

describe('If', () => {
  test.each<[string, Json | undefined, Json | undefined, Json | undefined]>([
    ['string.equals', 'a', 'a', 'A'],
    ['string.notContains', 'b', null, 'abc'],
    ['string.startsWith', 'a', 'ab', 'ba'],
    ['string.endsWith', 'a', 'ba', 'ab'],
    ['string.regex', '/^A\\d$/i', 'a1', 'a12'],
    ['string.empty', undefined, undefined, ' '],
    ['string.exists', undefined, '', null],
    ['number.gte', 5, 5, 4],
    ['number.lt', 5, null, undefined],
    ['boolean.false', undefined, null, true],
    ['dateTime.equals', '2024-03-01T12:00:00Z', '2024-03-01T13:00:00+01:00', '2024-03-01'],
    ['dateTime.before', '2024-03-01', 'Thu, 29 Feb 2024 12:00:00 GMT', null],
    ['array.contains', 1, [1], ['1']],
    ['array.lengthLt', 1, null, [1]],
    ['object.notEmpty', undefined, {a: null}, {}],
  ])('%s %j holds for %j and not for %j', async (operator, right, yes, no) => {
    expect([await holds(yes, operator, right), await holds(no, operator, right)]).toEqual([true, false])
  })

  test('refuses a value of another type, unless it may convert', async () => {
    await expect(holds('5', 'number.equals', 5)).rejects.toThrow("'5' is a string but was expecting a number")
    expect(await holds('5', 'number.equals', 5, {typeValidation: 'loose'})).toBe(true)
  })

  test('converts as the version of its conditions does', async () => {
    const byVersion = (v: Json, operator: string) =>
      Promise.all([1, 2, 3].map((version) => holds(v, operator, undefined, {typeValidation: 'loose', version})))
    expect(await byVersion('false', 'boolean.true')).toEqual([true, false, false])
    expect(await byVersion('', 'number.exists')).toEqual([true, true, false])
  })

  test('can ignore case, in text and in lists', async () => {
    expect(await holds('RED', 'string.equals', 'Red', {caseSensitive: false})).toBe(true)
    expect(await holds(['RED'], 'array.contains', 'Red', {caseSensitive: false})).toBe(true)
  })

  test("reads a date without an offset in the workflow's time zone", async () => {
    const subject = node('If', 'if@2.2', {conditions: condition(V, 'dateTime.equals', '2024-03-01T12:00:00Z')})
    const definition = workflow([subject], ['Start > If'], {settings: {timezone: 'Asia/Tokyo'}})
    const {json} = await execute(definition, {items: itemsOf(...values('2024-03-01T21:00', '2024-03-01T12:00'))})
    expect(json('If')).toEqual(values('2024-03-01T21:00'))
  })

  test('sends an item that fails to its false output when it continues', async () => {
    const outputs = await runNode('if@2.2', {conditions: condition(V, 'number.gt', 1)}, values(2, 'x'), {
      continueOnFail: true,
    })
    expect(outputs).toEqual([values(2), values('x')])
  })

  test('decides a chain of regular expressions for each item', async () => {
    const conditions = ['^a', 'z$'].flatMap((pattern) => condition(V, 'string.regex', pattern).conditions)
    const outputs = await runNode('if@2.2', {conditions: {conditions}}, values('az', 'ab', 'bz', 'az'))
    expect(outputs).toEqual([values('az', 'az'), values('ab', 'bz')])
  })

  test('fails alone on a regular expression that never ends', async ({onTestFinished}) => {
    const {sandbox: settings} = readSettings({N8N_RUNNERS_TASK_TIMEOUT: '0.5'}).nodes
    const sandbox = createSandbox(settings, createLogger({level: 'silent', format: 'text'}))
    onTestFinished(() => sandbox.close())
    const subject = node('If', 'if@2.2', {conditions: condition(`${'a'.repeat(60)}!`, 'string.regex', '^(a+)+$')})
    const {error} = await execute(workflow([subject], ['Start > If']), {host: {sandbox}})
    expect(error?.node?.name).toBe('If')
  })
})

test.each<[string, JsonObject, Json[]]>([
  ['if', {}, [5]],
  ['if', {combineOperation: 'any'}, [1, 5, 9]],
  ['filter', {}, [5]],
  ['filter', {combineConditions: 'OR'}, [1, 5, 9]],
])('version 1 of %s with %j keeps %j', async (type, rest, kept) => {
  const conditions = {
    number: [
      {value1: V, value2: 6},
      {value1: V, operation: 'larger', value2: 2},
    ],
  }
  expect((await runNode(type, {conditions, ...rest}, values(1, 5, 9)))[0]).toEqual(values(...kept))
})

describe('Switch', () => {
  const rules = {values: [10, 5].map((limit) => ({conditions: condition(V, 'number.gt', limit)}))}
  const route = async (version: number, parameters: JsonObject, ...given: Json[]) =>
    (await runNode(`switch@${version}`, parameters, values(...given))).map((items) => items.map(({v}) => v))

  test.each<[JsonObject, number[][]]>([
    [{}, [[20], [7]]],
    [{allMatchingOutputs: true}, [[20], [20, 7]]],
    [{fallbackOutput: 'extra'}, [[20], [7], [1]]],
    [{fallbackOutput: 0}, [[20, 1], [7]]],
  ])('with %j routes to %j', async (options, outputs) => {
    expect(await route(3.2, {rules, options}, 20, 7, 1)).toEqual(outputs)
  })

  test('takes an output from an expression, if there is such an output', async () => {
    const parameters = {mode: 'expression', numberOutputs: 2, output: V}
    expect(await route(3.2, parameters, 1, '0')).toEqual([['0'], [1]])
    await expect(route(3.2, parameters, 2)).rejects.toThrow('There is no output 2')
  })

  test('in version 1 a rule names its output, and in version 2 each rule has its own', async () => {
    const parameters = {dataType: 'string', value1: V, rules: {rules: [{value2: 'a', output: 3}, {value2: 'b'}]}}
    expect(await route(1, {...parameters, fallbackOutput: 1}, 'a', 'b', 'c')).toEqual([['b'], ['c'], [], ['a']])
    expect(await route(2, parameters, 'a', 'b', 'c')).toEqual([['a'], ['b']])
  })
})
