import {expect, test} from 'vitest'
import type {JsonObject} from '../../../src/lib/support/json.js'
import {execute, itemsOf, node, workflow} from '../../helpers/workflows.js'

const save = (...values: JsonObject[]) =>
  execute(workflow([node('Save', 'executionData@1.1', {dataToSave: {values}})], ['Start > Save']), {
    items: itemsOf({n: 1}, {n: 2}),
  })

test("saves the last item's values as text, and passes the items on", async () => {
  const {run, json} = await save({key: 'order', value: '={{ $json.n }}'})
  expect(run.resultData.metadata).toEqual({order: '2'})
  expect(json('Save')).toEqual([{n: 1}, {n: 2}])
})

test('keeps ten entries, and cuts long ones short', async () => {
  const {run} = await save(...Array.from({length: 12}, (_, n) => ({key: `k${n}`, value: 'v'.repeat(600)})))
  expect(Object.values(run.resultData.metadata).map((value) => value.length)).toEqual(Array(10).fill(512))
})

test('refuses a key with a space in it', async () => {
  expect((await save({key: 'order id', value: '1'})).error?.message).toContain('"order id"')
})
