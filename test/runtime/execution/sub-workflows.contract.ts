import {expect, test} from 'vitest'
import type {Stage} from '../../helpers/in-process.js'
import {call, chain, nodes, outputOf} from '../../helpers/instance.js'

const {hook, set, split, link, pause, fail, called, sub} = nodes
const urlOf = (execution) => outputOf(execution, 'Link')[0].url

export const SUB_WORKFLOWS_ENV = {BATON_MAX_SUBWORKFLOW_DEPTH: '5'}

export function subWorkflowsContract({instance, mock, passTimeUntil}: Stage) {
  test("a parent that runs a waiting child for each item gets every child's result, in order", async () => {
    const child = await instance.deploy([called(), link(), pause(), set(`{n: $('Called').item.json.n * 10}`)])
    const parent = await instance.deploy([hook('onReceived'), split('body.list'), sub(child.id, {mode: 'each'})])
    await parent.call({list: [{n: 1}, {n: 2}, {n: 3}]})
    for (const waiting of (await child.reach('waiting', 3)).reverse()) await call(urlOf(waiting))
    const [done] = await parent.reach('success')
    expect(outputOf(done, 'Sub')).toEqual([{n: 10}, {n: 20}, {n: 30}])
    const links = (await child.executions()).map(({data}) => data.parentExecution.executionId)
    expect(links).toEqual([done.id, done.id, done.id])
  })

  test('a child that fails after waiting fails its parent', async () => {
    const child = await instance.deploy([called(), link(), pause(), fail('no stock')])
    const parent = await instance.deploy([hook('onReceived'), sub(child.id)])
    await parent.call()
    await call(urlOf((await child.reach('waiting'))[0]))
    expect((await parent.reach('error'))[0].data.resultData.error.message).toBe('no stock')
  })

  test('a child that fails after each wait is tried only as often as its parent allows', async () => {
    const brief = pause({limitWaitTime: true, resumeAmount: 0, resumeUnit: 'seconds'})
    const child = await instance.deploy([called(), brief, fail('no stock')])
    const retrying = {...sub(child.id), retryOnFail: true, maxTries: 2, waitBetweenTries: 1}
    const parent = await instance.deploy([hook('onReceived'), retrying])
    await parent.call()
    await passTimeUntil(async () => (await parent.executions('error')).length > 0)
    expect(await child.executions()).toHaveLength(2)
  })

  test('stopping a parent cancels its child, and neither makes another call', async () => {
    const release = mock.hold('held')
    const child = await instance.deploy([called(), mock.node('held'), mock.node('never')])
    const parent = await instance.deploy([hook(), sub(child.id), mock.node('never')])
    const answer = parent.call()
    await mock.reached('held')
    await instance.must('POST', `/executions/${(await parent.reach('running'))[0].id}/stop`)
    expect((await answer).status).toBe(500)
    release()
    await Promise.all([parent.reach('canceled'), child.reach('canceled')])
    expect(mock.hits('never')).toEqual([])
  })

  test('a caller policy is kept, and endless recursion ends with a clear error', async () => {
    const closed = await instance.deploy([called()], {callerPolicy: 'none'})
    const self = await instance.deploy([called(), set('{}')])
    await instance.must('PUT', `/workflows/${self.id}`, chain([called(), sub(self.id)]))
    await instance.must('POST', `/workflows/${self.id}/publish`)
    for (const [{id}, message] of [
      [closed, 'its caller policy is none'],
      [self, 'nested more than 5 deep'],
    ]) {
      const parent = await instance.deploy([hook(), sub(id)])
      await parent.call()
      expect((await parent.reach('error'))[0].data.resultData.error.message).toContain(message)
    }
  })
}
