import {afterAll, expect, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {BIN, chain, nodes, Process, startMock, until} from '../helpers/instance.js'
import {serve} from '../helpers/outside.js'
import {operatorOf} from './operator.js'

const {node, hook, called, sub} = nodes
const [instance, mock] = await Promise.all([LocalInstance.served(), startMock()])
afterAll(() => instance.remove().then(mock.close))
const {ok, json, refuses} = operatorOf(instance)

const ship = (url: string) => node('Ship', 'httpRequest', 4.2, {method: 'POST', url})
/** The command goes by when its process began. */
const retry = (...args: string[]) => instance.command(['retry', ...args], {ownProcess: true})
const unresolved = async (id: string) => (await json('list:executions', '--workflow', id, '--unresolved')).length

/** `count` executions have been charged, and have failed at a vendor that is down. */
async function outage(label: string, count: number, settings?: object) {
  const state = {isDown: true, gate: Promise.resolve()}
  const vendor = await serve(async () => {
    await state.gate
    return {status: state.isDown ? 503 : 200, json: {}}
  })
  const steps = [hook(), mock.node(label), ship(vendor.url)]
  const workflow = await instance.deploy(steps, settings)
  for (let n = 0; n < count; n++) await workflow.call()
  const ids = (await workflow.reach('error', count)).map(({id}) => id)
  const hold = () => {
    let release: () => void
    state.gate = new Promise((resolve) => {
      release = resolve
    })
    return () => release()
  }
  return {state, vendor, workflow, steps, ids, hold, filter: ['--workflow', workflow.id]}
}

test('it refuses to guess what is meant', async () => {
  await refuses(['retry'], 2, 'Say what to retry')
  await refuses(['retry', 'abc'], 2, 'is a number')
  await refuses(['retry', '1', '--concurrency', '0'], 2, /concurrency/)
  await refuses(['resume', '1', '--latest'], 2, /from-checkpoint/)
  expect(await instance.command(['retry', '987654'])).toMatchObject({
    code: 1,
    stderr: 'There is no execution 987654.\n',
  })
})

test('two who retry at once, and a third after them, ship each order once, also where successes are not saved', async () => {
  const {state, vendor, workflow, filter} = await outage('once', 12, {saveDataSuccessExecution: 'none'})
  expect(await ok(['retry', ...filter, '--dry-run'])).toMatch(
    /^Would retry 12 failures:\n +12 +Test .* Ship +The service answered 503/,
  )
  expect(vendor.requests).toHaveLength(12)
  state.isDown = false
  const both = await Promise.all([1, 2].map(() => retry(...filter, '--wait', '--json', '--concurrency', '3')))
  expect(both.map(({code}) => code)).toEqual([0, 0])
  expect(both.flatMap(({stdout}) => JSON.parse(stdout)).filter(({outcome}) => outcome === 'success')).toHaveLength(12)
  expect(await ok(['retry', ...filter])).toBe('No unresolved failure matches.')
  expect([vendor.requests.length, mock.hits('once').length, await unresolved(workflow.id)]).toEqual([24, 12, 0])
})

test("someone who starts later leaves the first one's failed retries alone, and a run after both takes them up", async () => {
  const {vendor, workflow, filter, ids, hold} = await outage('again', 3)
  const [first, second] = await instance.must('POST', '/executions/retries', {ids: [ids[0], ids[0]]})
  expect(second.code).toBe('already-retried')
  await workflow.reach('error', 4)
  const release = hold()
  await instance.must('POST', '/executions/retries', {ids: [ids[1]], elapsedMs: 60_000})
  await until(() => vendor.requests.length === 5)

  const {stdout} = await retry(...filter, '--json')
  expect(JSON.parse(stdout)).toMatchObject([
    {id: ids[2], outcome: 'started'},
    {id: first.executionId, outcome: 'skipped'},
  ])
  const left = await retry(first.executionId)
  expect(left).toMatchObject({code: 1, stdout: '1 left for a later run.\n'})
  expect(left.stderr).toContain('Run this again once no retry is queued or running.')
  release()
  await workflow.reach('error', 6)
  expect(await retry(...filter, '--wait')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^3 failed again\.\n +3 .*503/),
  })
  expect([vendor.requests.length, await unresolved(workflow.id)]).toEqual([9, 3])
})

test('of retries that race and fail at once, only one is made', async () => {
  const {vendor, workflow, ids} = await outage('race', 1)
  const answers = await Promise.all([1, 2, 3, 4].map(() => instance.must('POST', '/executions/retries', {ids})))
  await workflow.reach('error', 2)
  answers.push(await instance.must('POST', '/executions/retries', {ids}))
  expect([answers.flat().filter(({executionId}) => executionId).length, vendor.requests.length]).toEqual([1, 2])
})

test('it keeps to its concurrency, and after Ctrl-C the same command does the rest', async () => {
  const {state, vendor, workflow, filter, hold} = await outage('stop', 5)
  state.isDown = false
  const release = hold()
  const command = new Process(
    [process.execPath, BIN, 'retry', ...filter, '--concurrency', '2'],
    instance.env,
    instance.home,
  )
  await until(() => vendor.requests.length >= 7)
  await command.stop('SIGINT')
  expect(command.log).toContain('2 under way, 3 not started.')
  release()
  expect((await retry(...filter, '--wait')).stdout).toBe('3 succeeded.\n')
  await workflow.reach('success', 5)
  expect(vendor.requests).toHaveLength(10)
})

test('a failed sub-workflow is continued once, by its parent', async () => {
  let isDown = true
  const vendor = await serve(() => ({status: isDown ? 503 : 200, json: {}}))
  const child = await instance.deploy([called(), mock.node('child'), ship(vendor.url)])
  const parent = await instance.deploy([hook(), sub(child.id)])
  await parent.call()
  const [[above], [below]] = [await parent.reach('error'), await child.reach('error')]
  isDown = false
  expect(await instance.command(['retry', '--workflow', child.id])).toMatchObject({
    stdout: 'No unresolved failure matches.\n',
    stderr: expect.stringMatching(`^Failed sub-workflows match.*\\n +1 .* Sub .*\\(${above.id}\\)`),
  })
  expect(await instance.command(['retry', below.id])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`sub-workflow of ${above.id}`),
  })
  expect(await retry(below.id, above.id, '--wait')).toMatchObject({code: 0, stdout: '1 succeeded.\n'})
  expect((await instance.command(['retry', '--workflow', child.id])).stderr).toBe('')
  expect([mock.hits('child').length, vendor.requests.length]).toEqual([1, 2])
})

test('the plan names a call that got no answer, and not one that was refused', async () => {
  const silent = await serve(() => new Promise(() => {}))
  const slow = node('Ship', 'httpRequest', 4.2, {method: 'POST', url: silent.url, options: {timeout: 50}})
  const workflow = await instance.deploy([hook(), slow])
  await workflow.call()
  const [{id}] = await workflow.reach('error')
  expect(await ok(['retry', id, '--dry-run'])).toMatch(/in doubt.*\n +execution \d+, node "Ship".*\(not repeatable\)/)
  expect(await ok(['retry', ...(await outage('refused', 1)).filter, '--dry-run'])).not.toContain('doubt')
})

test('a newer version is named, and run only with --latest', async () => {
  const {workflow, steps, ids} = await outage('version', 2)
  await instance.must('PUT', `/workflows/${workflow.id}`, chain([steps[0], steps[1], ship(`${mock.url}/mended`)]))
  await instance.must('POST', `/workflows/${workflow.id}/publish`)
  const resume = (...more: string[]) => instance.command(['resume', ids[0], '--from-checkpoint', '--wait', ...more])
  expect(await resume()).toMatchObject({code: 1, stderr: expect.stringMatching(/is published now.*--latest/)})
  expect(await resume('--latest')).toMatchObject({code: 0, stderr: expect.stringContaining('will move from version')})
  expect((await retry(ids[1], '--latest', '--wait')).stdout).toBe('1 succeeded.\n')
  expect([mock.hits('mended').length, mock.hits('version').length]).toEqual([2, 2])
})
