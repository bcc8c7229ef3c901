import {setTimeout as delay} from 'node:timers/promises'
import fc from 'fast-check'
import {countBy} from 'lodash-es'
import {expect, onTestFinished, test} from 'vitest'
import {call, Instance, nodes, outputOf, startMock, until} from '../helpers/instance.js'
import {describeWith, freePort, startPostgres, startRedis} from '../helpers/services.js'

// A long run: BATON_CHAOS_KILLS=200 BATON_CHAOS_SEED=7 BATON_CHAOS_RECOVERY=safe npx vitest run chaos -t hypervisor
const KILLS = Number(process.env.BATON_CHAOS_KILLS ?? 4)
const seed = Number(process.env.BATON_CHAOS_SEED ?? 1)
const TIMEOUT_MS = 90_000 + KILLS * 10_000
/** CI runs both modes on both topologies. */
const MODES = process.env.BATON_CHAOS_RECOVERY?.split(',') ?? ['off']
const SETTINGS = {BATON_OWNER_TIMEOUT: '3', EXECUTIONS_DATA_PRUNE: 'false'}

const {hook, sleep, pause, called, sub, everySecond} = nodes

interface Cluster {
  /** Where webhooks are served. */
  readonly origins: string[]
  /** The processes that are up, each with how to wait for its replacement. */
  members(): Promise<{pid: number; replaced(): Promise<unknown>}[]>
}

/** Kills the given number of processes, and freezes some more, for long enough to lose their claims or not. */
async function wreak(cluster: Cluster) {
  const number = fc.noBias(fc.nat(999))
  const blows = fc.sample(fc.record({victim: number, pauseMs: number, freeze: number}), {seed, numRuns: KILLS})
  const thaws = []
  for (const {victim, pauseMs, freeze} of blows) {
    await delay(pauseMs / 2)
    const members = await until(() => cluster.members())
    const [killed, frozen] = [members[victim % members.length], members[(victim + 1) % members.length]]
    if (freeze % 3 === 0 && signal(frozen.pid, 'SIGSTOP')) {
      thaws.push(delay(5 * freeze).then(() => signal(frozen.pid, 'SIGCONT')))
    }
    signal(killed.pid, 'SIGKILL')
    await killed.replaced()
  }
  await Promise.all(thaws)
}

function signal(pid: number, name: string) {
  try {
    return process.kill(pid, name)
  } catch {
    return false
  }
}

async function everyExecution(instance: Instance) {
  const all = []
  for (let cursor = ''; cursor !== null; ) {
    const page = await instance.must('GET', `/executions?includeData=true&limit=250${cursor && `&cursor=${cursor}`}`)
    all.push(...page.data)
    cursor = page.nextCursor
  }
  return all
}

async function survives(instance: Instance, cluster: Cluster) {
  const recovers = instance.env.BATON_RECOVERY === 'safe'
  const mock = await startMock()
  onTestFinished(mock.close)
  const read = (label: string, trigger = 'Hook') => mock.node(label, {n: `={{ $('${trigger}').first().json.body.n }}`})
  const writing = (node) => ({...node, parameters: {...node.parameters, method: 'POST'}})
  const effect = (label: string, trigger?: string) => writing(read(label, trigger))
  const briefly = pause({limitWaitTime: true, resumeAmount: 1, resumeUnit: 'seconds'})
  const child = await instance.deploy([called(), effect('child', 'Called'), briefly, effect('woken', 'Called')])
  const payer = await instance.deploy([called(), effect('child', 'Called'), read('slow', 'Called')])
  const looker = await instance.deploy([called(), mock.node('slow')])
  // A call that takes a while is what most kills catch in doubt.
  for (const label of ['slow', 'last']) mock.delay(label, 100)
  const workflows = [
    await instance.deploy([hook(), effect('first'), effect('last')]),
    await instance.deploy([hook('onReceived'), effect('first'), sleep(0.4), effect('last')]),
    await instance.deploy([hook('onReceived'), effect('first'), briefly, effect('last')]),
    await instance.deploy([hook('onReceived'), sub(child.id), effect('last')]),
    await instance.deploy([hook(), sub(payer.id), read('look'), effect('last')]),
    await instance.deploy([hook(), read('look'), sub(looker.id), read('seen')]),
  ]
  const schedule = await instance.deploy([everySecond(), writing(mock.node('tick', {n: '={{ $json.timestamp }}'}))])

  const acknowledged = []
  let [sent, isCalm] = [0, false]
  const caller = async () => {
    for (; !isCalm; await delay(100)) {
      const n = sent++
      const url = workflows[n % workflows.length].url.replace(
        instance.url,
        cluster.origins[(n >> 3) % cluster.origins.length],
      )
      const answer = await call(url, {json: {n}}).catch(() => undefined)
      if (answer?.status === 200) acknowledged.push(n)
    }
  }
  const load = Promise.all([caller(), caller(), caller(), caller()])
  await wreak(cluster).finally(() => {
    isCalm = true
  })
  await load
  await until(() => instance.must('POST', `/workflows/${schedule.id}/unpublish`))
  await until(
    async () => (await instance.must('GET', '/executions?status=new,running,waiting&limit=1')).data.length === 0,
  )

  const executions = await everyExecution(instance)
  const requestOf = ({data}) =>
    (outputOf({data}, 'Hook')?.[0] ?? data.executionData.nodeExecutionStack[0].data.main[0][0].json).body.n
  const requests = executions.filter(({mode}) => mode === 'webhook')
  const stored = new Set(requests.map(requestOf))
  expect(acknowledged.length).toBeGreaterThan(KILLS)
  expect(acknowledged.filter((n) => !stored.has(n))).toEqual([])
  expect(stored.size).toBe(requests.length)
  for (const label of ['first', 'last', 'child', 'woken', 'tick']) {
    const effects = mock.hits(label).map(({query}) => query.n)
    expect(effects.length, label).toBeGreaterThan(0)
    expect(new Set(effects).size, label).toBe(effects.length)
  }
  const finished = new Set([...mock.hits('last'), ...mock.hits('seen')].map(({query}) => query.execution))
  expect(requests.filter(({id, status}) => status === 'success' && !finished.has(id))).toEqual([])
  const unexplained = executions.filter(
    ({status, data}) => status !== 'success' && !/was lost|that awaited it/.test(data.resultData.error.message),
  )
  expect(unexplained.map(({data}) => data.resultData.error)).toEqual([])

  if (!recovers) return
  const neverPausing = [workflows[0], workflows[4], workflows[5], schedule].map(({id}) => id)
  const reasonOf = ({data}) => data.resultData.error.description?.replace(/: .*/, '')
  const crashed = executions.filter(({status}) => status === 'crashed')
  const recovered = executions.filter(
    ({status, holders, workflowId}) => status === 'success' && holders.length > 1 && neverPausing.includes(workflowId),
  )
  expect(crashed.filter((execution) => !/may have happened|lost 3 times/.test(reasonOf(execution)))).toEqual([])
  const onlyReads = executions.filter(({workflowId}) => [workflows[5].id, looker.id].includes(workflowId))
  const givenUp = onlyReads.filter(({status}) => status !== 'success')
  expect(onlyReads.length).toBeGreaterThan(0)
  // A child is canceled when its parent's third loss comes before the child has been taken up again.
  const lostThrice = new Set(givenUp.filter((execution) => /lost 3 times/.test(reasonOf(execution))).map(({id}) => id))
  expect(givenUp.filter(({id, status, parentId}) => !lostThrice.has(status === 'canceled' ? parentId : id))).toEqual([])
  if (process.env.BATON_CHAOS_KILLS) {
    const [kills, stored] = [KILLS, executions.length]
    console.log({
      kills,
      stored,
      acknowledged: acknowledged.length,
      recovered: recovered.length,
      crashed: countBy(crashed, reasonOf),
    })
    console.log({onlyReads: onlyReads.length, givenUp: givenUp.length})
  }
}

const title = (subject: string) => `${subject} nothing through ${KILLS} kills, with recovery %s`

test.for(MODES)(title('the hypervisor loses and repeats'), {timeout: TIMEOUT_MS}, async (BATON_RECOVERY) => {
  const instance = await Instance.start(['hypervisor'], {...SETTINGS, BATON_RECOVERY})
  onTestFinished(() => instance.remove())
  const replaced = (pid: number) => () =>
    until(async () => (await instance.children()).filter((child) => child.ready && child.pid !== pid).length === 4)
  const members = async () => (await instance.children()).map(({pid}) => ({pid, replaced: replaced(pid)}))
  await survives(instance, {origins: [instance.url], members})
})

describeWith(['postgres', 'redis-server'], 'on Redis and PostgreSQL', () => {
  test.for(MODES)(title('separate processes lose and repeat'), {timeout: TIMEOUT_MS}, async (BATON_RECOVERY) => {
    const [postgres, redis] = await Promise.all([startPostgres(), startRedis()])
    const instance = await Instance.create({
      ...SETTINGS,
      ...postgres.env,
      ...redis.env,
      BATON_RECOVERY,
      EXECUTIONS_MODE: 'queue',
      N8N_MULTI_MAIN_SETUP_KEY_TTL: '2',
      N8N_MULTI_MAIN_SETUP_CHECK_INTERVAL: '0.2',
    })
    onTestFinished(() => instance.remove().then(() => Promise.all([postgres.remove(), redis.remove()])))
    const port = `${await freePort()}`
    const places = [['start'], ['start', {N8N_PORT: port}], ['worker'], ['worker']].map(([role, env]) => ({
      pid: 0,
      async replaced() {
        this.pid = (await instance.launch([role], env)).pid
      },
    }))
    await Promise.all(places.map((place) => place.replaced()))
    await survives(instance, {origins: [instance.url, `http://127.0.0.1:${port}`], members: async () => places})
  })
})
