import {expect, test} from 'vitest'
import {takeSnapshot} from '../../src/lib/expressions/snapshot.js'
import {compileCode} from '../../src/lib/sandbox/compile-code.js'
import {assign, condition, execute, itemsOf, node, runNode, workflow} from '../helpers/workflows.js'
import {scopeOf} from './evaluate.js'

const order = {body: {shop: 'north', rows: [{id: 1, note: 'unread'}, {id: 2}]}, other: 'unread'}
const compile = (code: string) => compileCode(code, {dialect: 'code', perItem: false})
const sentFor = (code: string) =>
  JSON.stringify(takeSnapshot(scopeOf(order), compile(code).needs, {from: 0, count: 1}).nodes)
const resultOf = async (code: string) => {
  const body = `return [{json: {value: (() => {${code}})()}}]`
  return (await runNode('code@2', {jsCode: body}, [order]))[0][0].value
}

test.each([
  ["return $('Start').first().json.body.shop", 'north'],
  ["return $('Start').item?.json?.['body'].shop.toUpperCase()", 'NORTH'],
  ["return $('Start').itemMatching(0).json.body.rows.length", 2],
  ["return $('Start').last(0, 0).json.body.rows[1].id", 2],
  ['return $node.Start.json.body.shop', 'north'],
  ["return $('Start').isExecuted && $('Start').first().json.body.missing?.deeper", undefined],
  ["const start = $('Start').first().json; const {body} = start; return body.shop", 'north'],
  ["const {body: {shop, town = 'none'}} = $('Start').first().json; return shop + town", 'northnone'],
])('only what is read of another node goes to the sandbox: %s', async (code, value) => {
  expect(sentFor(code)).not.toContain('unread')
  expect(await resultOf(code)).toEqual(value)
})

test.each([
  ["const key = 'other'; return $('Start').first().json[key]", 'unread'],
  ["return $('Start').first().json.hasOwnProperty('other')", true],
  ["return ($('Start').first().json?.hasOwnProperty)('other')", true],
  ["return $('Start').first().json.body.rows.map(({note}) => note)[0]", 'unread'],
  ["const {json} = $('Start').first(); json.body.shop; return {json}.json.other", 'unread'],
  ["const {body, ...rest} = $('Start').first().json; return rest", {other: 'unread'}],
  ["const a = $('Start').first().json; return 'other' in a", true],
  ["const a = $('Start').first(), b = a, c = b, d = c, e = d; return e.json.other", 'unread'],
  ["var a = $('Start').first(); var a = a.json; return a.other", 'unread'],
  ["return $('Start').first().json.body.shop + $('Start').all()[0].json.other", 'northunread'],
  ["const name = 'Start'; return $('Start').first().json.body.shop + $(name).first().json.other", 'northunread'],
])('what may be read in other ways goes there whole: %s', async (code, value) => {
  expect(await resultOf(code)).toEqual(value)
})

test('each item of a long cycle finds its own ancestor', async () => {
  const cycle = workflow(
    [
      node('Set', 'set@3.4', assign({n: ['number', "={{ $('Start').item.json.n }}"]})),
      node('Again', 'if@2.2', {conditions: condition('={{ $runIndex }}', 'number.lt', 100)}),
    ],
    ['Start > Set > Again > Set'],
  )
  const result = await execute(cycle, {items: itemsOf({n: 1}, {n: 2})})
  const rounds = result.run.resultData.runData.Set.map(({data}) => data.main[0].map(({json}) => json.n))
  expect(rounds).toEqual(Array(101).fill([1, 2]))
})

test('a list goes to the sandbox no further than it is read', () => {
  expect(sentFor("return $('Start').first().json.body.rows[0].id")).toContain('"rows":[{"id":1}]')
})
