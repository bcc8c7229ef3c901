import {expect, test} from 'vitest'
import {execute, node, runNode, workflow} from '../../helpers/workflows.js'

const input = [{n: 1}, {n: 2}]
const all = async (jsCode: string) => (await runNode('code@2', {jsCode}, input))[0]
const each = async (jsCode: string, rest = {}) =>
  (await runNode('code@2', {jsCode, mode: 'runOnceForEachItem'}, input, rest))[0]

test.each<[string, unknown]>([
  ['return {sum: $input.all().reduce((sum, {json}) => sum + json.n, 0)}', [{sum: 3}]],
  ['for (item of items) item.json.n++; return items', [{n: 2}, {n: 3}]],
  ['for (const one of $input.all()) one.json.n = 0; return items', input],
  ['try { total = 5 } catch {} return {total: typeof total}', [{total: 'number'}]],
  ["const seen = {}; seen['constructor'] = 1; return seen", [{constructor: 1}]],
  ['return null', []],
  ['await new Promise((wake) => setTimeout(wake, 1)); return {ok: true}', [{ok: true}]],
  ["return {text: Buffer.from('é?>').toString('base64url')}", [{text: 'w6k_Pg'}]],
  [
    "const url = new URL('/a?b=1', 'https://x.example'); url.searchParams.set('c', 'd e'); return {url}",
    [{url: 'https://x.example/a?b=1&c=d+e'}],
  ],
  [
    "const file = await this.helpers.prepareBinaryData(Buffer.from('hi')); return {text: String(await helpers.getBinaryDataBuffer(0, file))}",
    [{text: 'hi'}],
  ],
])('%s', async (jsCode, expected) => {
  expect(await all(jsCode)).toEqual(expected)
})

test.each([
  ["\nthrow new Error('no seats')", 'no seats [line 2]'],
  ['return [', 'Unexpected token [line 1]'],
  ['return [1]', "Code doesn't return items properly"],
  ['return [{json: {}, extra: 1}]', 'Unknown top-level item key: extra'],
  ['const loop = {}; loop.loop = loop; return loop', 'not JSON'],
  ["require('fs')", "Module 'fs' is disallowed"],
  ["await import('fs')", 'cannot use import()'],
  ['await helpers.getSSHClient()', '"helpers.getSSHClient" is not supported'],
  ['await new Promise(() => {})', 'nothing can resolve'],
])('%s fails', async (jsCode, message) => {
  await expect(all(jsCode)).rejects.toThrow(message)
})

test('code for each item can drop an item, or fail for one alone', async () => {
  expect(await each('return $json.n === 1 ? null : item')).toEqual([{n: 2}])
  const failing = "if ($itemIndex === 0) throw new Error('first'); return $json"
  expect(await each(failing, {onError: 'continueRegularOutput'})).toEqual([{error: 'first [line 1]'}, {n: 2}])
})

test('static data and custom data are changed in place', async () => {
  const stored = {global: {count: 1}}
  const jsCode = "$getWorkflowStaticData('global').count++; $execution.customData.set('k', 7); return []"
  const definition = workflow([node('Code', 'code@2', {jsCode})], ['Start > Code'])
  const {run} = await execute(definition, {host: {staticData: async () => stored}})
  expect([stored, run.resultData.metadata]).toEqual([{global: {count: 2}}, {k: '7'}])
})

test('Function and Function Item run in their own dialects', async () => {
  expect(await runNode('function', {functionCode: 'return items.slice(1)'}, input)).toEqual([[{n: 2}]])
  expect(await runNode('functionItem', {functionCode: 'item.n *= 5; return item'}, input)).toEqual([[{n: 5}, {n: 10}]])
})
