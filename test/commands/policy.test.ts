import {expect, test} from 'vitest'
import {localStage} from '../helpers/in-process.js'
import {nodes} from '../helpers/instance.js'
import {operatorOf} from './operator.js'

const {hook, set} = nodes
const {instance, mock} = await localStage({BATON_RECOVERY: 'safe', N8N_CONCURRENCY_PRODUCTION_LIMIT: '1'})
const {ok, json, refuses, deployAs, start, reaches} = operatorOf(instance)

test('policy changes only what is given, and says what applies where it is silent', async () => {
  const workflowId = await deployAs('Quote', [hook()])
  const silent = {workflowId, concurrency: null, rate: null, recovery: null, defaults: {recovery: 'safe'}}
  expect(await json('policy', 'Quote')).toEqual(silent)
  expect(await ok(['policy', 'Quote'])).toMatch(/Concurrency +none .*\nRate +none .*\nRecovery +safe +the instance's/)
  await ok(['policy', 'Quote', '--concurrency', '3', '--rate', '10/min'])
  const full = {...silent, concurrency: 3, rate: '10/m', recovery: 'off'}
  expect(await json('policy', workflowId, '--recovery', 'off')).toEqual(full)
  expect(await instance.must('GET', `/workflows/${workflowId}/policy`)).toEqual(full)
  expect(await json('policy', 'Quote', '--rate', 'none', '--recovery', 'default')).toEqual({...silent, concurrency: 3})
})

test('a wrong value is refused by the name of its flag or field, and changes nothing', async () => {
  const id = await deployAs('Strict', [hook()])
  const flags = {concurrency: ['0', '1.5', '2147483648', ''], rate: ['5', '0/s', '5/d'], recovery: ['maybe']}
  for (const [flag, values] of Object.entries(flags)) {
    for (const value of values) await refuses(['policy', id, `--${flag}`, value], 2, `--${flag}`)
  }
  const fields = {concurrency: [0, '2', 2 ** 31], rate: [5, '2147483648/s', {}], recovery: [true], burst: [1]}
  for (const [field, values] of Object.entries(fields)) {
    for (const value of values) {
      const answer = await instance.api('PATCH', `/workflows/${id}/policy`, {concurrency: 2, [field]: value})
      expect(answer).toMatchObject({status: 400, body: {message: expect.stringContaining(field)}})
    }
  }
  expect(await json('policy', id)).toMatchObject({concurrency: null, rate: null, recovery: null})
  await refuses(['policy', 'Nowhere'], 1, 'Nowhere')
  expect((await instance.api('GET', '/workflows/nowhere/policy')).status).toBe(404)
  expect((await instance.api('PATCH', '/workflows/nowhere/policy', {rate: '1/s'})).status).toBe(404)
})

test('status names the ten longest queues, and what holds each', async () => {
  const release = mock.hold('busy')
  const busy = await deployAs('Busy', [hook(), mock.node('busy')])
  await ok(['policy', busy, '--concurrency', '1'])
  for (let n = 0; n < 4; n++) await start(busy)
  await mock.reached('busy')
  let last = ''
  for (let n = 0; n < 11; n++) last = await start(await deployAs(`Idle\u001b[2J ${n}`, [hook(), set('{}')]))
  const shown = await ok(['status', '--url', instance.url])
  expect(shown).toMatch(
    /HELD BY\nBusy +3 +its concurrency of 1\n(Idle.* 1 +busy workers\n){9}and 2 executions of 2 other/,
  )
  expect(shown).not.toContain('\u001b')
  const {queued} = await instance.must('POST', '/queue/pause')
  expect(queued.workflows[0]).toEqual({workflowId: busy, name: 'Busy', count: 3, heldBy: 'pause', limit: null})
  await instance.must('POST', '/queue/continue')
  release()
  await reaches(last, 'success')
})
