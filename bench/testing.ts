import {execFile} from 'node:child_process'
import {mkdtemp, rm, writeFile} from 'node:fs/promises'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {promisify} from 'node:util'
import {BIN, chain, nodes} from '../test/helpers/instance.js'
import {type Check, inTurns, ratio} from './growth.js'

const CASES = 200
const TURNS = 5

const {node, set} = nodes
const hasStock = {number: [{value1: '={{ $json.stock }}', operation: 'larger', value2: 0}]}

/** Twelve nodes, with two mocked calls, a Wait, Code, and expressions of which some need the sandbox. */
const WORKFLOW = chain([
  nodes.hook(),
  nodes.split('body.lines'),
  node('Price', 'httpRequest', 4.2, {url: '=https://shop.example/{{ encodeURIComponent($json.sku) }}'}),
  node('In stock', 'if', 1, {conditions: hasStock}),
  set("{sku: $('Split').item.json.sku, cents: $json.cents * $('Split').item.json.count * $vars.RATE}", 'Amount'),
  node('Sort', 'sort', 1, {sortFieldsUi: {sortField: [{fieldName: 'cents'}]}}),
  node('Limit', 'limit', 1, {maxItems: 10}),
  nodes.code('return [{json: {total: $input.all().reduce((sum, {json}) => sum + json.cents, 0)}}]'),
  nodes.sleep(86_400),
  node('Notify', 'slack', 2.3, {text: '=An order of {{ $json.total }}'}),
  set("{total: $('Code').first().json.total, day: $now.toUTC().toISODate()}", 'Receipt'),
  node('Done', 'noOp', 1),
])

function caseNumber(n: number): object {
  return {
    input: {lines: [1, 2].map((count) => ({sku: `A-${n}`, count}))},
    now: '2030-03-01T12:00:00Z',
    variables: {RATE: '2'},
    mocks: {Price: [n, 1].map((cents) => ({cents, stock: 1})), Notify: [{ok: true}]},
    expect: {
      output: [{total: 2 * n + 4, day: '2030-03-02'}],
      nodes: {Price: {parameters: {url: `https://shop.example/A-${n}`}}},
    },
  }
}

/** A command that fails, as `test` does if a case is wrong, ends the benchmark. */
async function timeOf(...args: string[]): Promise<number> {
  const startedAt = performance.now()
  await promisify(execFile)(process.execPath, [BIN, ...args])
  return performance.now() - startedAt
}

/** `baton test` needs no server, so the topology makes no difference. The two commands take turns. */
export async function testing(): Promise<Check[]> {
  const folder = await mkdtemp(join(tmpdir(), 'baton-bench-'))
  try {
    const cases = Array.from({length: CASES}, (_, n) => caseNumber(n))
    await writeFile(join(folder, 'order.json'), JSON.stringify(WORKFLOW))
    await writeFile(join(folder, 'order.test.json'), JSON.stringify({workflow: 'order.json', cases}))
    const times = await inTurns(TURNS, (side) => (side ? timeOf('--version') : timeOf('test', folder)))
    const what = `Time of ${CASES} cases of ${WORKFLOW.nodes.length} nodes over that of --version`
    return [ratio(what, times, 'ms', 10)]
  } finally {
    await rm(folder, {recursive: true, force: true})
  }
}
