import {expect, test} from 'vitest'
import {createRunExecutionData} from '../../src/lib/engine/run-object.js'
import {RunEncoder} from '../../src/lib/store/run-codec.js'
import {assign, execute, node, workflow} from '../support/workflows.js'

const loop = workflow(
  [
    node('Loop', 'splitInBatches@3'),
    node('constructor', 'set@3.4', assign({twice: ['number', '={{ $json.n * 2 }}']})),
    node('Join', 'merge@3'),
  ],
  ['Start > Loop', 'Loop:1 > constructor > Loop', 'Loop > Join', 'Start > 1:Join'],
)

/** Runs the loop with a save after every node. Gives each save, with all that was stored by then. */
async function savesOf(rounds: number) {
  const run = createRunExecutionData({node: 'Start', items: [Array.from({length: rounds}, (_, n) => ({json: {n}}))]})
  const encoder = new RunEncoder(run)
  const saves = []
  const nodeFinished = () => void saves.push({...encoder.append(), whole: rounds < 10 && JSON.stringify(run)})
  const result = await execute(loop, {run, host: {nodeFinished}})
  expect(result.status).toBe('success')
  const decode = (index: number) =>
    RunEncoder.decode(
      saves[index].state,
      saves.slice(0, index + 1).flatMap(({segment}) => segment ?? []),
    ).run
  return {saves, result, decode}
}

test('every save loads as the run object that it was made from', async () => {
  const {saves, decode} = await savesOf(4)
  expect(saves.length).toBeGreaterThan(8)
  for (const [index, {whole}] of saves.entries()) {
    expect(JSON.parse(JSON.stringify(decode(index)))).toEqual(JSON.parse(whole))
  }
})

test('a run that is continued from any save ends as the uninterrupted one did', async () => {
  const {saves, result, decode} = await savesOf(4)
  for (const index of saves.keys()) {
    const continued = await execute(loop, {run: decode(index)})
    expect([continued.order, continued.items('Join')]).toEqual([result.order, result.items('Join')])
  }
})

test('the bytes that a loop writes grow in step with its rounds', async () => {
  const bytesOf = async (rounds: number) =>
    (await savesOf(rounds)).saves.reduce((sum, {state, segment = ''}) => sum + state.length + segment.length, 0)
  expect((await bytesOf(500)) / (await bytesOf(50))).toBeLessThan(11)
})
