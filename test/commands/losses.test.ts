import {readFileSync} from 'node:fs'
import {join} from 'node:path'
import {afterAll, expect, test} from 'vitest'
import {killLines} from '../../src/lib/cli/cluster/children.js'
import {LocalInstance} from '../helpers/in-process.js'
import {nodes, startMock} from '../helpers/instance.js'
import {operatorOf} from './operator.js'

const {hook, pause, called, sub} = nodes
const [instance, mock] = await Promise.all([LocalInstance.open(), startMock()])
afterAll(() => instance.remove().then(mock.close))
const {ok, json, deployAs, start, reaches} = operatorOf(instance)

async function loseAt(label: string, workflowId: string) {
  const release = mock.hold(label)
  const id = await start(workflowId)
  await mock.reached(label)
  await instance.halt()
  release()
  await instance.boot()
  return id
}

test('a recovered execution shows its loss, and the call that it made again', async () => {
  const workflowId = await deployAs('Read', [hook(), {...mock.node('read'), name: '<b>Read:1:2'}])
  await ok(['policy', workflowId, '--recovery', 'safe'])
  const id = await loseAt('read', workflowId)
  await instance.passTimeUntil(() => mock.hits('read').length === 2)
  await reaches(id, 'success')
  const call = {executionId: id, node: '<b>Read:1:2', run: 0, item: 0, call: 0, repeatable: true}
  expect(await json('inspect-execution', id)).toMatchObject({id, inDoubt: null, losses: [{inDoubt: {calls: [call]}}]})
  expect(await ok(['inspect-execution', id, '--html', 'run.html'])).toMatch(
    /Lost +\d{4}-.*, and recovered: .+\n +again: node "<b>Read:1:2", item 0: GET .* \(repeatable\)/,
  )
  const page = readFileSync(join(instance.home, 'run.html'), 'utf8')
  expect(page).toContain('again: node &quot;&lt;b&gt;Read:1:2')
  expect(page).not.toContain('<b>')
})

test("a crashed execution names its child's call in doubt, as does continuing it", async () => {
  const charge = mock.node('charge')
  const child = await deployAs('Charge', [called(), {...charge, parameters: {...charge.parameters, method: 'POST'}}])
  const id = await loseAt('charge', await deployAs('Order', [hook(), sub(child)]))
  await instance.passTimeUntil(async () => (await instance.must('GET', `/executions/${id}`)).status === 'crashed')
  const named = /execution \d+, node "charge", item 0: POST .* \(not repeatable\)/
  expect(await ok(['inspect-execution', id])).toMatch(new RegExp(`In doubt ${named.source}`))
  const {code, stderr} = await instance.command([
    'resume',
    id,
    '--from-checkpoint',
    '--wait',
    '--yes',
    '--url',
    instance.url,
  ])
  expect([code, stderr]).toEqual([0, expect.stringMatching(new RegExp(`made again:\n  ${named.source}`))])
})

test('continuing an execution again names the calls in doubt of its newest attempt', async () => {
  const id = await loseAt('before', await deployAs('Twice', [hook(), mock.node('before'), mock.node('after')]))
  await instance.passTimeUntil(async () => (await instance.must('GET', `/executions/${id}`)).status === 'crashed')
  const release = mock.hold('after')
  const {executionId} = await instance.must('POST', `/executions/${id}/resume`, {fromCheckpoint: true})
  await mock.reached('after')
  await instance.must('POST', `/executions/${executionId}/stop`)
  release()
  const {stderr} = await instance.command(['resume', id, '--from-checkpoint', '--yes', '--url', instance.url])
  expect(stderr).toMatch(/at node "after".*\n.*made again:\n {2}node "after"/)
})

test('an execution that was stopped between calls says that none was in doubt', async () => {
  const id = await start(await deployAs('Idle', [hook(), mock.node('done'), pause()]))
  await reaches(id, 'waiting')
  await instance.must('POST', `/executions/${id}/stop`)
  expect(await ok(['inspect-execution', id])).toContain('In doubt No call was in doubt.')
  expect((await instance.api('GET', '/executions/987654/losses')).status).toBe(404)
})

test('kill-child tells recovered executions from lost and kept ones', () => {
  const executions = [
    {id: '1', status: 'success', recovered: true},
    {id: '2', status: 'success', recovered: false},
    {id: '3', status: 'crashed', recovered: false},
  ] as const
  expect(killLines({pid: 7, role: 'worker', leader: false, signal: 'SIGKILL', executions, replacement: null})).toEqual([
    'Sent SIGKILL to worker 7.',
    'Recovered execution 1 (success).',
    'Kept execution 2 (success).',
    'Lost execution 3 (crashed).',
    'Next: baton inspect-execution 3',
  ])
})
