import {expect, test} from 'vitest'
import type {Stage} from '../../helpers/in-process.js'
import {nodes} from '../../helpers/instance.js'

const {hook, code, sleep} = nodes
const data = `const data = $getWorkflowStaticData('global')`

export const STATIC_DATA_ENV = {NODE_FUNCTION_ALLOW_BUILTIN: 'http'}

export function staticDataContract({instance, mock}: Stage) {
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
}
