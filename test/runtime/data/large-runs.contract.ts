import {expect, test} from 'vitest'
import type {Stage} from '../../helpers/in-process.js'
import {call, chain, nodes, outputOf} from '../../helpers/instance.js'

const {hook, set, pause, fail} = nodes
const urlOf = (execution) => outputOf(execution, 'Link')[0].url

export function largeRunsContract({instance}: Stage) {
  test('a large run is read, resumed and retried as a small one is', async () => {
    const large = set(`{text: 'x'.repeat(3e6), door: 'side'}`, 'Large')
    const wait = pause({options: {webhookSuffix: "={{ $('Large').item.json.door }}"}})
    const workflow = await instance.deploy([
      hook('onReceived'),
      large,
      set('{url: $execution.resumeUrl}', 'Link'),
      wait,
      fail(),
    ])
    await workflow.call()
    const url = urlOf((await workflow.reach('waiting'))[0])
    expect((await call(url.replace('?', '/side?'))).status).toBe(200)
    const [{id}] = await workflow.reach('error')
    const retry = await instance.must('POST', `/executions/${id}/retry`, {})
    expect([retry.status, retry.retryOf, outputOf(retry, 'Large')[0].text.length]).toEqual(['error', id, 3e6])
    await instance.must('PUT', `/workflows/${workflow.id}`, chain([hook()]))
    expect(await instance.api('POST', `/executions/${id}/retry`, {loadWorkflow: true})).toMatchObject({
      status: 409,
      body: {code: 'not-retryable', message: expect.stringContaining('"Fail"')},
    })
  })
}
