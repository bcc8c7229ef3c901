import {expect, test} from 'vitest'
import {differenceLines} from '../../../../src/lib/cli/deploy/difference-lines.js'
import {planWorkflow} from '../../../../src/lib/engine/plan.js'
import {differencesOf} from '../../../../src/lib/runtime/workflows/deploy/differences.js'
import {Version} from '../../../../src/lib/runtime/workflows/versions.js'
import {parseWorkflow} from '../../../../src/lib/workflow/parse.js'
import {assign, catalogue, node, workflow} from '../../../helpers/workflows.js'

const ORIGINAL = workflow(
  [
    node('Hook', 'webhook@2', {path: 'quote'}, {id: 'h', webhookId: 'w'}),
    node('Set', 'set@3.4', assign({price: 10, name: 'bolt'}), {id: 's'}),
    node('Code', 'code@2', {jsCode: 'a()\nb()\nc()\nd()\ne()\nf()\ng()'}, {id: 'c'}),
  ],
  ['Hook > Set', 'Hook > Code'],
)

async function linesAfter(edit, prepare = (_) => {}) {
  const copyOf = (value) => JSON.parse(JSON.stringify(value))
  const named = (file) => ({file, ...Object.fromEntries(file.nodes.map((each) => [each.name, each]))})
  const before = copyOf(ORIGINAL)
  prepare(named(before))
  const after = copyOf(before)
  edit(named(after))
  const compile = async (file) => new Version('v', 'id', await planWorkflow(parseWorkflow(file), catalogue), [])
  return differenceLines(differencesOf(await compile(before), await compile(after))).map((line) => line.trim())
}

test.each([
  ['a move that keeps the order', ({Code}) => (Code.position = [900, 900])],
  ['the order of nodes and keys', ({file}) => (file.nodes = file.nodes.reverse().map(reversed))],
  ['new ids', ({Hook}) => Object.assign(Hook, {id: 'x', webhookId: 'y'})],
  ["a row's id", (nodes) => (nodes.Set.parameters.assignments.assignments[0].id = 'row')],
  ['a sticky note', ({file}) => file.nodes.push(node('Note', 'stickyNote'))],
  ["a node's notes", ({Code}) => (Code.notes = 'why')],
  ['switches that are off', ({Code}) => Object.assign(Code, {disabled: false, onError: 'stopWorkflow'})],
  ['empty options', ({Hook}) => (Hook.parameters.options = {})],
  ['pinned data', ({file}) => (file.pinData = {Hook: [{json: {}}]})],
  ['an output without connections', ({file}) => (file.connections.Code = {main: [[]]})],
])('%s is no difference', async (_name, edit) => {
  expect(await linesAfter(edit)).toEqual([])
})

const reversed = (object: object) => Object.fromEntries(Object.entries(object).reverse())

test('a value shows by node and parameter, old first', async () => {
  const lines = await linesAfter((nodes) => {
    nodes.Set.parameters.assignments.assignments[0].value = 12
    nodes.Set.retryOnFail = true
    nodes.file.settings.timezone = 'Europe/Oslo'
  })
  expect(lines).toEqual([
    '+ settings.timezone: "Europe/Oslo"',
    'Set',
    '+ node.retryOnFail: true',
    'assignments.assignments[0].value: 10 → 12',
  ])
})

test("an id or a link is noise only in the editor's own objects", async () => {
  const give = (mark: string) => (nodes) =>
    Object.assign(nodes.Code.parameters, {
      filter: {conditions: [{id: mark, leftValue: 1, operator: {type: 'number'}}]},
      sheet: {__rl: true, value: 'a', cachedResultUrl: mark},
      own: {conditions: [{id: mark, operator: 'is'}], assignments: [{id: mark}], cachedResultUrl: mark},
    })
  expect(await linesAfter(give('b'), give('a'))).toEqual([
    'Code',
    ...['conditions[0].id', 'assignments[0].id', 'cachedResultUrl'].map((path) => `own.${path}: "a" → "b"`),
  ])
})

test('a row that is put first shows alone', async () => {
  const lines = await linesAfter((nodes) => nodes.Set.parameters.assignments.assignments.unshift({name: 'new'}))
  expect(lines).toEqual(['Set', '+ assignments.assignments[0]: {"name":"new"}'])
})

test('code shows as a line diff, with its control characters escaped', async () => {
  const lines = await linesAfter(
    ({Code}) => (Code.parameters.jsCode = Code.parameters.jsCode.replace('d()', '\x1b[2J')),
  )
  expect(lines.toSpliced(6, 1)).toEqual(['Code', 'jsCode:', '@@ line 2', 'b()', 'c()', '- d()', 'e()', 'f()'])
  expect(lines[6]).toMatch(/^\+ \\.+\[2J$/)
})

test('a move that changes the order of branches is a difference under v1 only', async () => {
  const move = ({Code}) => (Code.position = [0, -100])
  expect(await linesAfter(move)).toEqual(['Hook', 'order of branches: "Set, Code" → "Code, Set"'])
  const legacy = ({file}) => (file.settings = {})
  expect(await linesAfter(move, legacy)).toEqual([])
  expect(await linesAfter(({file}) => file.connections.Hook.main[0].reverse(), legacy)).toHaveLength(2)
})

test('an id that gives a trigger its address is a difference', async () => {
  const lines = await linesAfter(
    ({Hook}) => (Hook.webhookId = 'other'),
    ({Hook}) => (Hook.parameters.path = ''),
  )
  expect(lines).toEqual(['Hook', 'address: "GET /webhook/w" → "GET /webhook/other"'])
})

test('a renamed node keeps its connections, and a replaced one does not', async () => {
  const rename = (fields) => (nodes) => {
    Object.assign(nodes.Code, fields)
    nodes.file.connections.Hook.main[0][1].node = 'Sum'
  }
  expect(await linesAfter(rename({name: 'Sum'}))).toEqual(['Sum', 'node.name: "Code" → "Sum"'])
  expect(await linesAfter(rename({name: 'Sum', id: 'other'}))).toEqual([
    '- Hook → Code',
    '+ Hook → Sum',
    '+ Sum (n8n-nodes-base.code)',
    '- Code (n8n-nodes-base.code)',
  ])
})
