import {expect, onTestFinished, test} from 'vitest'
import {readSettings} from '../../../src/lib/config/settings.js'
import {createInstance} from '../../../src/lib/roles/instance.js'
import {throwaway} from '../../../src/lib/roles/settings.js'
import {BacklogSweep} from '../../../src/lib/runtime/leader/backlog-sweep.js'
import {importWorkflows} from '../../../src/lib/runtime/workflows/importing.js'
import {claim} from '../../../src/lib/store/queries/admission.js'
import {change} from '../../../src/lib/store/sql.js'
import {deferred} from '../../../src/lib/support/async.js'
import {TestClock} from '../../helpers/clock.js'
import {chain, nodes} from '../../helpers/instance.js'

/** A main that has not started, with one `new` row, and a consumer that takes jobs and never claims them. */
async function setUp() {
  const {settings, remove} = await throwaway(readSettings({N8N_CONCURRENCY_PRODUCTION_LIMIT: '1'}))
  const clock = new TestClock()
  const instance = await createInstance({settings, clock})
  const {core} = instance
  const held = []
  const stuck = deferred()
  onTestFinished(async () => {
    stuck.resolve()
    await instance.close().then(remove)
  })
  const parts = await instance.operator()
  const [workflowId] = await importWorkflows([{file: '', workflow: chain([nodes.hook()])}], {publish: 'all'}, parts)
  const {id} = await parts.executions.run(workflowId, {mode: 'production'})
  core.transports.queue.consume({concurrency: 5}, (job) => held.push(job) && stuck.promise)
  await expect.poll(() => held).toHaveLength(1)
  const sweep = new BacklogSweep(core)
  const sweepAfter = async (ms: number) => {
    clock.advance(ms)
    await sweep.sweep(new AbortController().signal)
    return (await parts.executions.find(id)).epoch
  }
  const terms = {revision: core.deployment.current.number, isLimited: false, usualRecovery: 'off'}
  const claimed = (job) => core.database.write(() => claim(job, core.owner, terms, 1))
  return {core, sweep, held, sweepAfter, claimed}
}

test('a row whose job was taken and never claimed gets a new job, and the old one no longer counts', async () => {
  const {held, sweepAfter, claimed} = await setUp()
  expect([await sweepAfter(0), await sweepAfter(1000), await sweepAfter(5000)]).toEqual([0, 0, 1])
  await expect.poll(() => held.map(({epoch}) => epoch)).toEqual([0, 1])
  expect([await claimed(held[0]), await claimed(held[1])]).toEqual([
    undefined,
    expect.objectContaining({mode: 'trigger'}),
  ])
})

test('a row that is claimed in time is not issued again', async () => {
  const {held, sweepAfter, claimed} = await setUp()
  await sweepAfter(0)
  await claimed(held[0])
  expect([await sweepAfter(6000), held.length]).toEqual([1, 1])
})

test('rows that need no job do not hide one that does', async () => {
  const {core, sweep, held} = await setUp()
  const copy = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i <= 2000)
    INSERT INTO baton_execution (workflow_id, version_id, mode, status, epoch, priority, created_at, holders, state)
    SELECT CASE WHEN i <= 2000 THEN 'busy' ELSE 'other' END, version_id, mode, status, 0, priority, 0, '', state
    FROM n CROSS JOIN baton_execution ORDER BY i`
  await core.database.write(() => change(copy))
  sweep.noteSetAside('busy')
  await sweep.sweep(new AbortController().signal)
  await expect.poll(() => held.slice(1).map(({workflowId}) => workflowId)).toEqual(['other'])
})
