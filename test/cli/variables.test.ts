import {writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {afterAll, expect, test} from 'vitest'
import {parseEnvFile} from '../../src/lib/cli/variables/assignments.js'
import {LocalInstance} from '../helpers/in-process.js'
import {nodes} from '../helpers/instance.js'

const instance = await LocalInstance.served()
afterAll(() => instance.remove())

const baton = (...args: string[]) => instance.command(args)
const reader = await instance.deploy([nodes.hook(), nodes.set('{...$vars}')])
const seen = async () => (await reader.call()).body

test('variables are set from a file and arguments, set again, listed and deleted', async () => {
  writeFileSync(join(instance.home, 'a.env'), '\uFEFFRATE=1\r\nURL=https://a.example/?b=c#d\r\n')
  await baton('variables:set', 'RATE=2', '--env-file', 'a.env', 'EMPTY=')
  expect(await seen()).toEqual({RATE: '2', URL: 'https://a.example/?b=c#d', EMPTY: ''})
  expect(JSON.parse((await baton('variables:set', '-f', 'a.env', '--json')).stdout)).toEqual([
    {key: 'RATE', change: 'changed'},
    {key: 'URL', change: 'unchanged'},
  ])
  expect((await baton('variables:list')).stdout).toMatch(/RATE +1\n/)
  expect((await baton('variables:delete', 'RATO')).stderr).toContain('Did you mean "RATE"?')
  await baton('variables:delete', 'RATE')
  expect(await seen()).not.toHaveProperty('RATE')
})

test('one bad line or argument leaves all unset', async () => {
  writeFileSync(join(instance.home, 'b.env'), 'GOOD=1\nbad line\n')
  expect(await baton('variables:set', '-f', 'b.env')).toMatchObject({
    code: 1,
    stderr: 'b.env, line 2: it is not KEY=VALUE\n',
  })
  expect((await baton('variables:set', 'GOOD=1', '2BAD=1')).code).toBe(2)
  expect(await seen()).not.toHaveProperty('GOOD')
})

test.each([
  ['  export A = b c  # why', 'b c'],
  ['# first\n\nA=#1', '#1'],
  ['A= # none', ''],
  ['A="x # \\"y\\"\\n\\d" # why', 'x # "y"\n\\d'],
  ["A='$B\\n'", '$B\\n'],
  ['A="one\r\ntwo"\r\n', 'one\ntwo'],
  ['A={"b": "c"}', '{"b": "c"}'],
  ['A=1\nA=1', '1'],
])('%j gives %j', (text, value) => {
  expect(parseEnvFile(text, 'f')).toEqual([{key: 'A', value}])
})

test.each([
  ['A="1\n2"\nB="open\n', 'line 3: the quote of B is not closed'],
  ['A="open\nB="2"', 'line 1: the quote of A is not closed'],
  ['A="1" 2', 'line 1: there is text after'],
  ['A=1\n\nA=2', 'line 3: A has another value on line 1'],
  ['my-key=1', 'line 1: the key "my-key" must be'],
  ['A: 1', 'line 1: it is not KEY=VALUE'],
  ['A=“b”', 'line 1: the value of A begins with a curly quote'],
  [`A=${'x'.repeat(65_537)}`, 'line 1: the value of A is longer'],
])('a broken file is refused by its line (%#)', (text, cause) => {
  expect(() => parseEnvFile(text, 'f')).toThrow(`f, ${cause}`)
})
