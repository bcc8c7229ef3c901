import {expect, test} from 'vitest'
import {createRunExecutionData} from '../../../src/lib/engine/run-object.js'
import {perform} from '../../../src/lib/runtime/data/stored-runs/tasks.js'
import {Pauses} from '../../../src/lib/runtime/waits/pauses.js'

test('a main is given only those items of a waiting run that the Wait reads', async () => {
  const items = [{json: {text: 'first'}}, {json: {text: 'second'}}]
  const run = createRunExecutionData({node: 'Wait', items: [items]})
  run.resultData.runData.Before = [{data: {main: [[{json: {text: 'before'}}]]}}]
  const read = async (name, id, argument) => ({result: await perform({name, id, argument}, {row: {id}, run})})
  const textsSeenBy = async (title: string) => {
    const node = {name: 'Wait', parameters: {title}, credentials: {httpHeaderAuth: {id: '1'}}}
    const versions = {
      get: async () => ({
        definition: {settings: {timezone: 'UTC'}},
        plan: {nodes: new Map([['Wait', {node, type: {resumable: {}}}]])},
      }),
    }
    const row = {id: '1', status: 'waiting', waitFor: 'call'}
    const {earlier} = await new Pauses({storedRuns: {read}, versions}).callAwaitedBy(row)
    return JSON.stringify(earlier).match(/first|second|before/g)
  }
  expect(await textsSeenBy('Approve')).toBeNull()
  expect(await textsSeenBy('={{ $json.text }}')).toEqual(['first'])
  expect(await textsSeenBy('={{ $input.all().length }}')).toEqual(['first', 'second'])
  expect(await textsSeenBy("={{ $('Before').first().json.text }}")).toEqual(['before', 'first'])
})
