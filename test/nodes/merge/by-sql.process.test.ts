import {expect, test} from 'vitest'
import {readSettings} from '../../../src/lib/config/settings.js'
import {execute, itemsOf, node, workflow} from '../../helpers/workflows.js'

const PETS = [
  {pet: 'cat', owner: 1},
  {pet: 'dog', owner: 2},
  {pet: 'eel', owner: 1},
]
const OWNERS = [{id: 1, town: "O'Fallon"}]

async function query(text: string, options = {}, host = {}) {
  const nodes = [
    node('Pets', 'noOp'),
    node('Owners', 'noOp'),
    node('Merge', 'merge@3.2', {mode: 'combineBySql', query: text, options}),
  ]
  const pinData = {Pets: itemsOf(...PETS), Owners: itemsOf(...OWNERS)}
  const definition = workflow(nodes, ['Start > Pets > Merge', 'Start > Owners > 1:Merge'], {pinData})
  const {json, items, error} = await execute(definition, {host})
  return {rows: json('Merge'), origins: items('Merge').map(({pairedItem}) => pairedItem), error: error?.message}
}

test('each row of a join or a group descends from the items that it was made of', async () => {
  expect(await query('SELECT * FROM input1 p LEFT JOIN input2 o ON p.owner = o.id')).toEqual({
    rows: [{...PETS[0], ...OWNERS[0]}, PETS[1], {...PETS[2], ...OWNERS[0]}],
    origins: [[{item: 0}, {item: 0, input: 1}], [{item: 1}], [{item: 2}, {item: 0, input: 1}]],
  })
  expect(await query('SELECT owner, COUNT(*) AS pets FROM input1 GROUP BY owner')).toEqual({
    rows: [
      {owner: 1, pets: 2},
      {owner: 2, pets: 1},
    ],
    origins: [[{item: 0}, {item: 2}], [{item: 1}]],
  })
  expect((await query('WITH t AS (SELECT id FROM input2) SELECT * FROM t')).rows).toEqual([{id: 1}])
  expect((await query('SELECT DISTINCT owner FROM input1')).rows).toEqual([{owner: 1}, {owner: 2}])
})

test('a parameter stays a value, and a fault names the query', async () => {
  const where = 'SELECT id FROM input2 WHERE town = ? AND id = ?'
  expect((await query(where, {queryParameters: "O'Fallon, 1"})).rows).toEqual([{id: 1}])
  expect((await query(where, {queryParameters: "' OR ''=', 1"})).rows).toEqual([])
  expect((await query('SELECT * FROM input3')).error).toMatch(/^The query failed: .*input3/)
})

test("a query's JavaScript finds no process, and leaves nothing for the next", async () => {
  const look = 'SELECT ``typeof process + typeof left + (globalThis.left = "")`` AS seen'
  for (const _ of [1, 2]) expect((await query(look)).rows).toEqual([{seen: 'undefinedundefined'}])
})

test('an endless query fails its node alone', async () => {
  const {nodes: settings} = readSettings({N8N_RUNNERS_TASK_TIMEOUT: '1'})
  const [endless, other] = await Promise.all([
    query('SELECT ``(() => { for (;;); })()`` AS never', {}, {settings}),
    query('SELECT id FROM input2'),
  ])
  expect([endless.error, other.rows]).toEqual([expect.stringContaining('more than 1 s'), [{id: 1}]])
})

test.each([
  ['(SELECT COUNT(*) FROM input2)', [1, 1, 1]],
  ['owner - (SELECT MAX(owner) FROM input1)', [-1, 0, -1]],
  ['CASE WHEN owner IN (SELECT MAX(id) FROM input2) THEN 1 ELSE 0 END', [1, 0, 1]],
  ['COUNT(*) OVER ()', [3, 3, 3]],
])('the column %s leaves a row for each item', async (column, values) => {
  expect(await query(`SELECT ${column} AS n FROM input1`)).toEqual({
    rows: values.map((n) => ({n})),
    origins: [[{item: 0}], [{item: 1}], [{item: 2}]],
  })
})

test('an aggregate inside a function descends from all of its rows', async () => {
  expect(await query('SELECT ABS(SUM(owner)) AS n FROM input1')).toEqual({
    rows: [{n: 4}],
    origins: [[{item: 0}, {item: 1}, {item: 2}]],
  })
})
