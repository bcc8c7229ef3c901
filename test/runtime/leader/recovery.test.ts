import {afterAll, describe, expect, onTestFinished, test} from 'vitest'
import {backUp, restore} from '../../../src/lib/cli/backup/backup.js'
import {lossesOf} from '../../../src/lib/store/queries/recovery.js'
import {change} from '../../../src/lib/store/sql.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, chain, nodes, outputOf, startMock, until} from '../../helpers/instance.js'

const [safe, off, mock] = await Promise.all([
  LocalInstance.open({BATON_RECOVERY: 'safe'}),
  LocalInstance.open(),
  startMock(),
])
afterAll(() => Promise.all([safe.remove(), off.remove()]).then(mock.close))

const {hook, set, split, node, called, sub, link, pause, code, onError} = nodes
const request = (name: string, method: string, path = name) =>
  node(name, 'httpRequest', 4.2, {method, url: `=${mock.url}/${path}`})
const each = (...values: string[]) => [hook('onReceived'), set(`{to: ${JSON.stringify(values)}}`), split('to')]
const hits = (...labels: string[]) => labels.map((label) => mock.hits(label).length)
const saved = (instance, count: number) =>
  until(async () => {
    const sql = 'UPDATE baton_effect SET kind = kind WHERE result IS NOT NULL'
    return (await instance.running.core.database.write(() => change(sql))) >= count
  })

/** Takes an execution for lost as the leader would, with its process still there to hold the caller. */
function lose({running: {core}}: LocalInstance) {
  return core.recovery.settleLost(core.owner.id, 'a test said so')
}

/** Calls the workflow, and ends the instance while the service holds the call with this label. */
async function restartAt(instance: LocalInstance, workflow, label: string, results = 0) {
  const release = mock.hold(label)
  await workflow.call()
  await mock.reached(label)
  await saved(instance, results)
  await instance.halt()
  release()
  await instance.boot()
  return (await workflow.executions())[0].id
}

describe('under safe', () => {
  test('a node that is lost at its last request sends only that one again, and no error workflow starts', async () => {
    const handler = await safe.deploy([onError()])
    const look = request('Look', 'GET', 'r-{{ $json.to }}')
    const workflow = await safe.deploy([...each('a', 'b', 'c'), look], {errorWorkflow: handler.id})
    const id = await restartAt(safe, workflow, 'r-c', 2)
    expect((await workflow.reach('success')).map((execution) => execution.id)).toEqual([id])
    expect([hits('r-a', 'r-b', 'r-c'), await handler.executions()]).toEqual([[1, 1, 2], []])
    expect(await safe.running.core.database.read(() => lossesOf(id))).toMatchObject([{inDoubt: [{place: 'Look:0:2'}]}])
  })

  test('an unrepeatable call in doubt, even in a child, crashes the run and is named', async () => {
    const child = await safe.deploy([called(), request('pay', 'POST')])
    const parent = await safe.deploy([hook('onReceived'), sub(child.id)])
    await restartAt(safe, parent, 'pay')
    const [[{data}], children] = [await parent.reach('crashed'), await child.reach('crashed')]
    expect(data.resultData.error.description).toBe(
      `It was not recovered, as this may have happened: POST ${mock.url}/…`,
    )
    expect([hits('pay'), children.length]).toEqual([[1], 1])
  })

  test('a lost child goes on under its own id, and the caller of its parent gets the answer', async () => {
    const child = await safe.deploy([called(), request('paid', 'POST'), request('looking', 'GET'), set('{done: true}')])
    const parent = await safe.deploy([hook(), sub(child.id)])
    const release = mock.hold('looking')
    const answer = parent.call()
    await mock.reached('looking')
    await lose(safe)
    await mock.reached('looking', 2)
    release()
    expect([(await answer).body, hits('paid', 'looking')]).toEqual([{done: true}, [1, 2]])
    expect((await child.executions()).map(({status}) => status)).toEqual(['success'])
  })

  test('children that were waiting are not started again', async () => {
    const child = await safe.deploy([called(), request('Ask', 'GET', 'w-{{ $json.to }}'), pause()])
    const parent = await safe.deploy([...each('a', 'b'), sub(child.id, {mode: 'each'})])
    await restartAt(safe, parent, 'w-b')
    await parent.reach('waiting')
    for (const {id} of await child.reach('waiting', 2)) await safe.must('POST', `/executions/${id}/resume`, {})
    await parent.reach('success')
    expect([hits('w-a', 'w-b'), (await child.executions()).length]).toEqual([[1, 2], 2])
  })

  test('what was running when a backup was taken is not recovered from it', async () => {
    const instance = await LocalInstance.open({BATON_RECOVERY: 'safe'})
    onTestFinished(() => instance.remove())
    const workflow = await instance.deploy([hook('onReceived'), request('kept', 'GET'), request('since', 'POST')])
    const [release, file, {settings}] = [mock.hold('kept'), `${instance.home}/backup`, instance.running.core]
    await workflow.call()
    await mock.reached('kept')
    await backUp(settings, file, {includeKey: true})
    release()
    await workflow.reach('success')
    await instance.halt()
    await restore(settings, file, async () => {})
    await instance.boot()
    await instance.passTimeUntil(async () => (await workflow.executions('crashed')).length, 2000)
    expect(hits('since')).toEqual([1])
  })

  test('the third loss ends it', async () => {
    const workflow = await safe.deploy([hook('onReceived'), request('thrice', 'GET')])
    const release = mock.hold('thrice')
    await workflow.call()
    for (const count of [1, 2, 3]) await mock.reached('thrice', count).then(() => lose(safe))
    release()
    expect((await workflow.reach('crashed'))[0].data.resultData.error.description).toMatch('lost 3 times')
  })

  test('a caller of a stream is told of the loss, and the execution goes on', async () => {
    const workflow = await safe.deploy([hook('streaming'), request('streamed', 'GET'), nodes.respond()])
    const release = mock.hold('streamed')
    const answer = workflow.call()
    await mock.reached('streamed')
    await lose(safe)
    release()
    expect(JSON.stringify((await answer).body)).toMatch('goes on without this stream')
    await workflow.reach('success')
  })

  test('one whose state cannot be read ends crashed with the reason, and its neighbour succeeds', async () => {
    const workflow = await safe.deploy([hook('onReceived'), request('both', 'GET')])
    const release = mock.hold('both')
    await Promise.all([workflow.call(), workflow.call()])
    await mock.reached('both', 2)
    const [{id}, other] = await workflow.executions()
    await safe.running.core.database.write(() => change(`UPDATE baton_execution SET state = '{' WHERE id = ?`, id))
    await lose(safe)
    release()
    const statusOf = async (id: string) => (await safe.must('GET', `/executions/${id}`)).status
    await expect.poll(() => Promise.all([id, other.id].map(statusOf))).toEqual(['crashed', 'success'])
    const sql = `UPDATE baton_execution SET error = error WHERE id = ? AND error LIKE '%cannot be loaded%'`
    expect(await safe.running.core.database.write(() => change(sql, id))).toBe(1)
  })
})

describe("an operator's retry", () => {
  const retry = (id: string, body = {}) => off.must('POST', `/executions/${id}/retry`, body)

  test('repeats only the call in doubt, and keeps the resume URL that was handed out', async () => {
    const workflow = await off.deploy([...each('a', 'b'), link(), request('Pay', 'POST', 'p-{{ $json.to }}'), pause()])
    const id = await restartAt(off, workflow, 'p-b', 1)
    const [crashed] = await workflow.reach('crashed')
    expect([(await retry(id)).status, hits('p-a', 'p-b')]).toEqual(['waiting', [1, 2]])
    expect((await call(outputOf(crashed, 'Link')[0].url, {json: {}})).status).toBe(200)
    await workflow.reach('success')
  })

  test('continues a failed child from its checkpoint, each time from the newest attempt', async () => {
    const gate = (name: string) => ({...code(`if (!$vars.${name}) throw new Error('${name}'); return items`), name})
    const child = await off.deploy([
      called(),
      request('first', 'POST'),
      gate('A'),
      request('second', 'POST'),
      gate('B'),
    ])
    const parent = await off.deploy([hook(), sub(child.id)])
    await parent.call()
    const [{id}] = await parent.reach('error')
    const statuses = []
    for (const key of ['A', 'B']) {
      await off.must('POST', '/variables', {key, value: 'open'})
      statuses.push((await retry(id)).status)
    }
    expect([statuses, hits('first', 'second')]).toEqual([
      ['error', 'success'],
      [1, 1],
    ])
  })

  test('goes on from an attempt that failed, even where failures are not saved', async () => {
    const steps = [request('lost', 'GET'), request('once', 'POST'), code("throw new Error('boom')")]
    const workflow = await off.deploy([hook('onReceived'), ...steps], {saveDataErrorExecution: 'none'})
    const id = await restartAt(off, workflow, 'lost')
    await workflow.reach('crashed')
    await off.must('POST', `/executions/${id}/resume`, {fromCheckpoint: true})
    await mock.reached('once')
    await until(async () => (await workflow.executions('running')).length === 0)
    expect([(await retry(id)).status, hits('once')]).toEqual(['error', [1]])
  })

  test.for(['child', 'parent'])('finishes an unsaved child once, if the %s is retried first', async (first) => {
    const gate = code(`if (!$vars.${first}) throw new Error('shut'); return items`)
    const child = await off.deploy([called(), gate, request(first, 'POST')], {saveDataSuccessExecution: 'none'})
    const parent = await off.deploy([hook(), sub(child.id)])
    await parent.call()
    const ids = [(await child.reach('error'))[0].id, (await parent.reach('error'))[0].id]
    await off.must('POST', '/variables', {key: first, value: 'open'})
    if (first === 'parent') ids.reverse()
    await off.must('POST', `/executions/${ids[0]}/resume`, {fromCheckpoint: true})
    await mock.reached(first)
    await until(
      async () => [...(await child.executions('running')), ...(await parent.executions('running'))].length === 0,
    )
    expect(JSON.stringify(await retry(ids[1]).catch(String))).toMatch('was continued to success')
    expect(hits(first)).toEqual([1])
  })

  test('starts a node afresh that has been edited since', async () => {
    const sending = (end: string) =>
      code(`await helpers.httpRequest({method: 'POST', url: '${mock.url}/sent'}); ${end}`)
    const start = hook()
    const workflow = await off.deploy([start, sending("throw new Error('boom')")])
    await workflow.call()
    const [{id}] = await workflow.reach('error')
    expect([(await retry(id)).status, hits('sent')]).toEqual(['error', [1]])
    await off.must('PUT', `/workflows/${workflow.id}`, chain([start, sending('return items')]))
    expect([(await retry(id, {loadWorkflow: true})).status, hits('sent')]).toEqual(['success', [2]])
  })
})
