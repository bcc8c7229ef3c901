import {DateTime} from 'luxon'
import {describe, expect, test} from 'vitest'
import {assign, execute, itemsOf, node, workflow} from '../helpers/workflows.js'
import {evaluate} from './evaluate.js'

const json = {
  title: 'night train',
  seats: [4, 2, 4],
  none: null,
  stops: [
    {at: 'Bern', km: 0},
    {at: 'Wien', km: 860},
  ],
}

test.each<[string, unknown]>([
  ['=to {{ $json.stops[1].at }}{{ $json.none }}!', 'to Wien!'],
  ['={{ { n: $json.seats.length } }}', {n: 3}],
  ['={{ $json.lost.deeper }}', undefined],
  ['={{ $json.seats.map(n => n / 0 - Infinity)[0] }}', Number.NaN],
  ['={{ unknown ?? $if($json.none, 1, 2) }}', 2],
  ['={{ $json.lost?.deeper.first() }}', undefined],
  ['={{ $json.stops?.[0].lost.isEmpty() }}', true],
  ['={{ $json.title.toTitleCase().toSnakeCase().base64Encode() }}', 'bmlnaHRfdHJhaW4='],
  ["={{ 'mail kim@rail.example now'.extractEmail().extractDomain() }}", 'rail.example'],
  ["={{ '## Zürich **now**'.removeMarkdown().replaceSpecialChars() }}", 'Zurich now'],
  ["={{ 'abc'.hash('sha1') }}", 'a9993e364706816aba3e25717850c26c9cd0d89d'],
  ['={{ $json.seats.unique().append(9).chunk(2) }}', [[4, 2], [9]]],
  ["={{ $json.stops.pluck('km').average().format('de-DE', {minimumFractionDigits: 1}) }}", '430,0'],
  ["={{ $json.stops.smartJoin('at', 'km').removeField('Bern').urlEncode() }}", 'Wien=860'],
  ["={{ '2025-03-08T12:00'.toDateTime().plus(1, 'day').format('d MMM HH:mm ZZ') }}", '9 Mar 12:00 -04:00'],
  ["={{ DateTime.fromISO('2025-01-10').diffTo('2025-01-03', 'weeks') }}", 1],
  ["={{ $jmespath($json, 'stops[?km > `0`].at') }}", ['Wien']],
  ["={{ $evaluateExpression('{' + '{ $json.seats.sum() }' + '}') }}", 10],
  ['={{ Object.groupBy($json.seats, n => n) }}', {2: [2], 4: [4, 4]}],
])('%s', async (source, expected) => {
  expect(await evaluate(source, json)).toEqual(expected)
})

test.each([
  ['={{ 1 + }}', 'invalid syntax'],
  ['={{ $json.lost.first() }}', "first() can't be used on undefined value"],
  ["={{ $json['__pro' + 'to__'] }}", 'Cannot access "__proto__"'],
  ["={{ import('node:fs') }}", 'cannot use "import"'],
  ["={{ $('Nowhere').item }}", "Referenced node doesn't exist"],
  ["={{ $('Node').first() }}", "Node 'Node' hasn't been executed"],
  ['={{ $env.HOME }}', 'access to env vars denied'],
])('%s fails', async (source, message) => {
  await expect(evaluate(source, json)).rejects.toThrow(message)
})

test("a date arrives as a Luxon DateTime in the workflow's zone", async () => {
  const value = await evaluate('={{ $today }}')
  expect(DateTime.isDateTime(value) && [value.zoneName, value.hour]).toEqual(['America/New_York', 0])
})

test('extras supply further roots and the values of $fromAI', async () => {
  const extras = {$response: {page: 2}, $fromAI: {city: 'Graz'}}
  expect(await evaluate("={{ $response.page }} {{ $fromAI('city') }}", {}, extras)).toBe('2 Graz')
})

describe("$('X').item", () => {
  const lookBack = async (jsCode: string, expression: string) => {
    const nodes = [node('Mix', 'code@2', {jsCode}), node('Look', 'set@3.4', assign({n: ['number', expression]}))]
    return execute(workflow(nodes, ['Start > Mix > Look']), {items: itemsOf({n: 1}, {n: 2}, {n: 3})})
  }

  describe.each(["={{ $('Start').item.json.n }}", "={{ (name => $(name).item.json.n)('Start') }}"])('%s', (source) => {
    test('follows items that were reordered', async () => {
      expect((await lookBack('return items.slice(1).reverse()', source)).json('Look')).toEqual([{n: 3}, {n: 2}])
    })

    test('refuses an item with several ancestors', async () => {
      const {error} = await lookBack('return [{json: {}, pairedItem: [{item: 0}, {item: 1}]}]', source)
      expect(error?.message).toBe('Multiple matches found')
    })

    test('names the node that broke the lineage', async () => {
      expect((await lookBack('return [{a: 1}, {a: 2}]', source)).error?.message).toContain("node 'Mix'")
    })
  })
})

test('an expression that changes its data changes it for no other', async () => {
  const fields = assign({last: ['number', '={{ $json.seats.pop() }}'], sum: ['number', '={{ $json.seats.sum() }}']})
  const run = await execute(workflow([node('Set', 'set@3.4', fields)], ['Start > Set']), {items: itemsOf(json)})
  expect(run.json('Set')).toEqual([{last: 4, sum: 10}])
})
