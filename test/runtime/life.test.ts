import {afterAll, beforeAll, describe, expect, test} from 'vitest'
import {call, chain, Instance, nodes, outputOf, startMock, until} from '../support/instance.js'

const {hook, set, split, code, link, pause, sleep, fail, called, sub, onError, everySecond} = nodes
const urlOf = (execution) => outputOf(execution, 'Link')[0].url
const env = {BATON_MAX_SUBWORKFLOW_DEPTH: '5', NODE_FUNCTION_ALLOW_BUILTIN: 'http'}

describe.concurrent.each(['start', 'hypervisor'])("an execution's life under %s", (command) => {
  let instance: Instance
  let mock: Awaited<ReturnType<typeof startMock>>
  beforeAll(async () => {
    ;[instance, mock] = await Promise.all([Instance.start([command], env), startMock()])
  })
  afterAll(() => Promise.all([instance.remove(), mock.close()]))

  test('of simultaneous resumes one wins and the rest get 409; no earlier node runs again', async () => {
    const workflow = await instance.deploy([
      hook('onReceived'),
      mock.node('before'),
      link(),
      pause(),
      mock.node('after'),
    ])
    await workflow.call()
    const url = urlOf((await workflow.reach('waiting'))[0])
    expect((await call(url.replace(/.{4}$/, 'zzzz'))).status).toBe(401)
    const answers = await Promise.all(Array.from({length: 20}, () => call(url, {json: {ok: true}})))
    expect(answers.map(({status}) => status).sort()).toEqual([200, ...Array(19).fill(409)])
    const [done] = await workflow.reach('success')
    expect(done.data.resultData.runData.Pause).toHaveLength(1)
    expect([mock.hits('before').length, mock.hits('after').length]).toEqual([1, 1])
  })

  test('a resume call that beats the pause is not lost', async () => {
    const tell = mock.node('early', {url: '={{ $execution.resumeUrl }}'})
    const workflow = await instance.deploy([hook('onReceived'), tell, sleep(0.3), pause(), set('$json.body')])
    await workflow.call()
    const [{query}] = await mock.reached('early')
    expect((await call(query.url, {json: {n: 1}})).status).toBe(200)
    expect(outputOf((await workflow.reach('success'))[0], 'Set')).toEqual([{n: 1}])
  })

  test('a wait for a call goes on by itself when its limit is reached, and not before', async () => {
    const workflow = await instance.deploy([
      hook(),
      pause({limitWaitTime: true, resumeAmount: 1, resumeUnit: 'seconds'}),
    ])
    await workflow.call()
    const [{startedAt, stoppedAt}] = await workflow.reach('success')
    expect(Date.parse(stoppedAt) - Date.parse(startedAt)).toBeGreaterThanOrEqual(1000)
  })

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
    await parent.reach('error')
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
    expect((await workflow.call()).status).toBe(500)
    const {data: listed} = await instance.must('GET', `/executions?workflowId=${workflow.id}&includeData=true`)
    expect(listed.map((each) => [each.status, outputOf(each, 'Set')])).toEqual([['canceled', [{kept: true}]]])
    const [report] = outputOf((await handler.reach('success'))[0], 'On error')
    expect(report.execution).toMatchObject({id: listed[0].id, error: {message: 'The execution timed out'}})
  })

  const data = `const data = $getWorkflowStaticData('global')`

  test('overlapping executions each draw their own number from a counter in static data', async () => {
    const workflow = await instance.deploy([hook(), code(`${data}; data.n = (data.n ?? 0) + 1; return {n: data.n}`)])
    const answers = await Promise.all(Array.from({length: 20}, () => workflow.call()))
    expect(answers.map(({body}) => body.n).sort((a, b) => a - b)).toEqual(Array.from({length: 20}, (_, n) => n + 1))
  })

  test('Code that has called out runs once, and its keys of static data are merged with those of others', async () => {
    const note = code(
      `${data}; await helpers.httpRequest({url: '${mock.url}/noting'}); data[$json.body.key] = 1; return {}`,
    )
    const workflow = await instance.deploy([hook(), note])
    const release = mock.hold('noting')
    const calls = ['a', 'b', 'c'].map((key) => workflow.call({key}))
    await mock.reached('noting', 3)
    release()
    await Promise.all(calls)
    const {staticData} = await instance.must('GET', `/workflows/${workflow.id}`)
    expect([staticData, mock.hits('noting').length]).toEqual([{global: {a: 1, b: 1, c: 1}}, 3])
  })

  test.each([
    ['unawaited', (url) => `helpers.httpRequest({url: '${url}'})`],
    ['module', (url) => `await new Promise((done) => require('http').get('${url}', (got) => done(got.resume())))`],
  ])('Code that calls out (%s) is not run again when static data has changed', async (label, calling) => {
    const note = code(`${data}; data[$json.body.key] = 1; ${calling(`${mock.url}/${label}`)}; return {}`)
    const workflow = await instance.deploy([hook(), note, sleep(0.2)])
    await Promise.all(Array.from({length: 10}, (_, key) => workflow.call({key})))
    expect(await mock.reached(label, 10)).toHaveLength(10)
  })

  test('Code that is run again leaves no custom data from the run that did not count', async () => {
    const once = code(
      `${data}; if (!data.n) $execution.customData.set('first', 'yes'); data.n = $execution.id; return {}`,
    )
    const workflow = await instance.deploy([hook(), once])
    await Promise.all(Array.from({length: 10}, () => workflow.call()))
    expect((await workflow.reach('success', 10)).filter(({customData}) => customData.first)).toHaveLength(1)
  })

  test('slow Code gets its change to static data in, while quick runs keep making theirs', async () => {
    const note = code(
      `${data}; await new Promise((done) => setTimeout(done, $json.body.ms)); data.last = $execution.id; return {}`,
    )
    const workflow = await instance.deploy([hook(), note])
    let isDone = false
    const callQuickly = async () => {
      while (!isDone) await workflow.call({ms: 0})
    }
    const quick = [callQuickly(), callQuickly(), callQuickly()]
    expect((await workflow.call({ms: 300}).finally(() => (isDone = true))).status).toBe(200)
    await Promise.all(quick)
  })

  test("a failed try's change to static data is there for the next try", async () => {
    const flaky = code(`${data}; if ((data.n = (data.n ?? 0) + 1) < 3) throw new Error('again'); return {n: data.n}`)
    const workflow = await instance.deploy([hook(), {...flaky, retryOnFail: true, waitBetweenTries: 1}])
    expect([(await workflow.call()).body, (await workflow.call()).body]).toEqual([{n: 3}, {n: 4}])
  })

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

  test("a Wait's expressions see its whole input, and its credential's see earlier nodes", async () => {
    const key = await instance.credential('httpHeaderAuth', {name: 'x-key', value: "={{ $('Key').item.json.key }}"})
    const wait = pause({incomingAuthentication: 'headerAuth', options: {responseData: '={{ $input.last().json.n }}'}})
    const before = [set(`{key: 'sesame'}`, 'Key'), link(), set(`{rows: [{n: 'a'}, {n: 'b'}]}`), split('rows')]
    const workflow = await instance.deploy([hook('onReceived'), ...before, {...wait, ...key}])
    await workflow.call()
    const url = urlOf((await workflow.reach('waiting'))[0])
    expect((await call(url, {headers: {'x-key': 'guess'}})).status).toBe(403)
    expect((await call(url, {headers: {'x-key': 'sesame'}})).body).toBe('b')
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

  test('a schedule runs once a tick, and no more once it is unpublished', async () => {
    const [workflow, clock] = [await instance.deploy([everySecond()]), await instance.deploy([everySecond()])]
    await workflow.reach('success', 2)
    await instance.must('POST', `/workflows/${workflow.id}/unpublish`)
    const [count, clockCount] = [(await workflow.executions()).length, (await clock.executions()).length]
    await until(async () => (await clock.executions()).length > clockCount + 1)
    const ticks = (await workflow.executions()).map((each) => outputOf(each, 'Tick')[0].timestamp)
    expect([ticks.length, new Set(ticks).size]).toEqual([count, count])
  })
})
