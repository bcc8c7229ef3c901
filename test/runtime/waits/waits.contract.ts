import {expect, test} from 'vitest'
import type {Stage} from '../../helpers/in-process.js'
import {call, nodes, outputOf} from '../../helpers/instance.js'

const {hook, set, split, link, pause, sleep} = nodes
const urlOf = (execution) => outputOf(execution, 'Link')[0].url

export function waitsContract({instance, mock, passTimeUntil}: Stage) {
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
    const [{startedAt, stoppedAt}] = await passTimeUntil(async () => {
      const found = await workflow.executions('success')
      return found.length > 0 && found
    }, 200)
    expect(Date.parse(stoppedAt) - Date.parse(startedAt)).toBeGreaterThanOrEqual(1000)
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
}
