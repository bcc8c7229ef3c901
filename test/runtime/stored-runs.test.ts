import {expect, test} from 'vitest'
import {createRunExecutionData} from '../../src/lib/engine/run-object.js'
import {perform} from '../../src/lib/runtime/data/stored-runs/tasks.js'
import {earlierFor} from '../../src/lib/runtime/waits/pauses.js'

test('a main is given only those items of a waiting run that the Wait reads', async () => {
  const items = [{json: {text: 'first'}}, {json: {text: 'second'}}]
  const run = createRunExecutionData({node: 'Wait', items: [items]})
  run.resultData.runData.Before = [{data: {main: [[{json: {text: 'before'}}]]}}]
  const read = async (name, id, argument) => ({result: await perform({name, id, argument}, {row: {id}, run})})
  const textsSeenBy = async (title: string) => {
    const node = {parameters: {title}, credentials: {httpHeaderAuth: {id: '1'}}}
    return JSON.stringify(await earlierFor({node}, '1', {read})).match(/first|second|before/g)
  }
  expect(await textsSeenBy('Approve')).toBeNull()
  expect(await textsSeenBy('={{ $json.text }}')).toEqual(['first'])
  expect(await textsSeenBy('={{ $input.all().length }}')).toEqual(['first', 'second'])
  expect(await textsSeenBy("={{ $('Before').first().json.text }}")).toEqual(['before', 'first'])
})
