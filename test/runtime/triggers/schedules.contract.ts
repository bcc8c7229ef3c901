import {expect, test} from 'vitest'
import type {Stage} from '../../helpers/in-process.js'
import {nodes, outputOf} from '../../helpers/instance.js'

const {everySecond} = nodes

export function schedulesContract({instance, passTimeUntil}: Stage) {
  test('a schedule runs once a tick, and no more once it is unpublished', async () => {
    const [workflow, clock] = [await instance.deploy([everySecond()]), await instance.deploy([everySecond()])]
    await passTimeUntil(async () => (await workflow.executions('success')).length > 1, 500)
    await instance.must('POST', `/workflows/${workflow.id}/unpublish`)
    const [count, clockCount] = [(await workflow.executions()).length, (await clock.executions()).length]
    await passTimeUntil(async () => (await clock.executions()).length > clockCount + 1, 500)
    const ticks = (await workflow.executions()).map((each) => outputOf(each, 'Tick')[0].timestamp)
    expect([ticks.length, new Set(ticks).size]).toEqual([count, count])
  })
}
