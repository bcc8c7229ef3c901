import {expect, test} from 'vitest'
import type {Stage} from '../../helpers/in-process.js'
import {chain, nodes, outputOf, until} from '../../helpers/instance.js'

const {hook, set, sleep, fail, onError} = nodes

export function endingsContract({instance, mock, passTimeUntil}: Stage) {
  test('two error workflows that name each other run once each', async () => {
    const first = await instance.deploy([onError(), fail()])
    const second = await instance.deploy([onError(), fail()], {errorWorkflow: first.id})
    await instance.must('PUT', `/workflows/${first.id}`, chain([onError(), fail()], {errorWorkflow: second.id}))
    await instance.must('POST', `/workflows/${first.id}/publish`)
    await (await instance.deploy([hook(), fail()], {errorWorkflow: first.id})).call()
    // An error run is stored by the transaction that ends the failed one, so a third would be there by now.
    await second.reach('error')
    expect([(await first.executions()).length, (await second.executions()).length]).toEqual([1, 1])
  })

  test('a timed-out execution is listed with its node data, and starts its error workflow', async () => {
    const handler = await instance.deploy([onError()])
    const settings = {executionTimeout: 1, errorWorkflow: handler.id}
    const workflow = await instance.deploy([hook(), set('{kept: true}'), sleep(30)], settings)
    const answer = workflow.call()
    await until(async () => outputOf((await workflow.executions())[0], 'Set'))
    await passTimeUntil(async () => (await workflow.executions('canceled')).length > 0)
    expect((await answer).status).toBe(500)
    const {data: listed} = await instance.must('GET', `/executions?workflowId=${workflow.id}&includeData=true`)
    expect(listed.map((each) => [each.status, outputOf(each, 'Set')])).toEqual([['canceled', [{kept: true}]]])
    const [report] = outputOf((await handler.reach('success'))[0], 'On error')
    expect(report.execution).toMatchObject({id: listed[0].id, error: {message: 'The execution timed out'}})
  })

  test('a retry starts at the node that failed, and is linked to the first attempt', async () => {
    const [start, before] = [hook(), mock.node('paid')]
    const workflow = await instance.deploy([start, before, fail()])
    await workflow.call()
    const [{id}] = await workflow.reach('error')
    await instance.must('PUT', `/workflows/${workflow.id}`, chain([start, before, set('{mended: true}', 'Fail')]))
    const retry = await instance.must('POST', `/executions/${id}/retry`, {loadWorkflow: true})
    expect([retry.status, retry.retryOf, mock.hits('paid').length]).toEqual(['success', id, 1])
    expect((await instance.must('GET', `/executions/${id}`)).retrySuccessId).toBe(retry.id)
    expect((await instance.api('POST', `/executions/${id}/retry`, {})).status).toBe(409)
  })

  test('a workflow that saves no successes still answers, and leaves no row', async () => {
    const workflow = await instance.deploy([hook(), set('{n: 1}')], {saveDataSuccessExecution: 'none'})
    expect((await workflow.call()).body).toEqual({n: 1})
    expect(await workflow.executions()).toEqual([])
  })
}
