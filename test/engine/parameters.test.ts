import {expect, test} from 'vitest'
import {z} from 'zod'
import type {NodeContext} from '../../src/lib/engine/node-type.js'
import {defineNode, type NodeDefinition} from '../../src/lib/nodes/define-node.js'
import type {JsonObject} from '../../src/lib/support/json.js'
import {execute, itemsOf, node, workflow} from '../helpers/workflows.js'

/** Runs a node on two items, and gives what `read` makes of each item's parameters. */
async function readParameters<P>(
  declared: Partial<NodeDefinition<P>>,
  parameters: JsonObject,
  read: (parameters: P, context: NodeContext<P>, index: number) => unknown = (all) => all,
) {
  const seen: unknown[] = []
  const run = async (context: NodeContext<P>) => {
    for (const index of context.items.keys()) seen.push(await read(context.parameters.forItem(index), context, index))
    return {outputs: []}
  }
  const types = [defineNode({type: 'test.node', versions: [1], ...declared, run})]
  const definition = workflow([node('Node', 'test.node', parameters)], ['Start > Node'])
  const {error} = await execute(definition, {types, items: itemsOf({n: 1}, {n: 'two'})})
  return {seen, error}
}

const N = '={{ $json.n }}'

test('expressions are evaluated for each item at any depth, and defaults fill the gaps', async () => {
  const row = z.object({value: z.unknown(), label: z.string().default('none')})
  const parameters = z.object({rows: z.array(row), options: z.object({limit: z.number().default(5)}).prefault({})})
  const {seen} = await readParameters({parameters}, {rows: [{value: N}]})
  expect(seen).toEqual([1, 'two'].map((value) => ({rows: [{value, label: 'none'}], options: {limit: 5}})))
})

test('a constant is checked once, however many items there are', async () => {
  let checks = 0
  const parameters = z.object({fixed: z.string().transform(() => ++checks), varying: z.unknown()})
  await readParameters({parameters}, {fixed: 'a', varying: N})
  expect(checks).toBe(1)
})

test('a value that does not fit names its parameter and item', async () => {
  const parameters = z.object({options: z.object({limit: z.number()})})
  const {seen, error} = await readParameters({parameters}, {options: {limit: N}}, ({options}) => options.limit)
  expect(seen).toEqual([1])
  expect(error?.context).toMatchObject({itemIndex: 1, parameter: 'options.limit'})
})

test('a faulty parameter does no harm until it is read', async () => {
  const declared = {parameters: z.object({used: z.unknown(), broken: z.unknown(), wrong: z.number()})}
  const given = {used: N, broken: "={{ $('Absent').item }}", wrong: 'x'}
  expect((await readParameters(declared, given, ({used}) => used)).seen).toEqual([1, 'two'])
  expect((await readParameters(declared, given, ({broken}) => broken)).error?.context?.parameter).toBe('broken')
})

test('a verbatim parameter arrives as written, and the node can evaluate it with further roots', async () => {
  const {seen} = await readParameters<{pages: {next: string}[]}>(
    {verbatim: ['pages.next']},
    {pages: [{next: '={{ $response.page }}-{{ $json.n }}'}]},
    ({pages}, {evaluate}, index) => evaluate(pages[0]?.next ?? '', index, {$response: {page: 7}}),
  )
  expect(seen).toEqual(['7-1', '7-two'])
})

test('a date is a date at the top level, and text below it', async () => {
  const date = "={{ DateTime.fromISO('2024-03-01T10:00:00+01:00', {setZone: true}) }}"
  const {seen} = await readParameters({}, {top: date, nested: {date}})
  expect(seen[0]).toMatchObject({top: {isLuxonDateTime: true}, nested: {date: '2024-03-01T10:00:00.000+01:00'}})
})

test('a parameter called __proto__ stays a parameter', async () => {
  const {seen} = await readParameters({}, JSON.parse(`{"__proto__": {"a": "${N}"}}`))
  expect(JSON.stringify(seen[0])).toBe('{"__proto__":{"a":1}}')
})
