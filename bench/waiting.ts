import {setTimeout as sleep} from 'node:timers/promises'
import {Pool} from 'undici'
import {type Instance, nodes, startMock, until} from '../test/helpers/instance.js'
import type {Check} from './growth.js'
import {memoryMb} from './resources.js'
import {withSubject} from './subject.js'

const RUNS = 5000
const SERVICE_MS = 10_000
const KILLS = 9

const quantile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? Number.NaN

async function post(pool: Pool, url: string): Promise<void> {
  const {statusCode, body} = await pool.request({method: 'POST', path: new URL(url).pathname})
  await body.dump()
  if (statusCode !== 200) throw new Error(`A call got ${statusCode}.`)
}

async function unfinished(instance: Instance): Promise<number> {
  const {executions} = await instance.must('GET', '/status')
  if (executions.error + executions.crashed > 0) throw new Error('An execution has failed.')
  return executions.new + executions.running
}

/** Many runs wait for a slow service, while one caller after another asks a quick workflow. Always on the hypervisor. */
export function slowService(): Promise<Check[]> {
  return withSubject({topology: 'hypervisor'}, async ({instance}) => {
    const mock = await startMock()
    mock.delay('slow', SERVICE_MS)
    const slow = await instance.deploy([nodes.hook('onReceived'), mock.node('slow')])
    const quick = await instance.deploy([nodes.hook(), nodes.set('{n: 1}')])
    const [flood, lone] = [new Pool(instance.url, {connections: 16}), new Pool(instance.url, {connections: 1})]
    await post(lone, quick.url)
    const [latencies, memory] = [[] as number[], [] as number[]]
    let isOver = false
    const every = async (ms: number, sample: () => unknown): Promise<void> => {
      for (; !isOver; await sleep(ms)) await sample()
    }
    const sampling = Promise.all([
      every(1000, () => memory.push(memoryMb(instance))),
      every(20, async () => {
        const sentAt = performance.now()
        await post(lone, quick.url)
        latencies.push(performance.now() - sentAt)
      }),
    ])
    const startedAt = performance.now()
    await Promise.all(Array.from({length: RUNS}, () => post(flood, slow.url)))
    await until(async () => (await sleep(250).then(() => unfinished(instance))) === 0, 300_000)
    const seconds = (performance.now() - startedAt) / 1000
    isOver = true
    await sampling
    await Promise.all([flood.close(), lone.close()])
    await slow.reach('success')
    mock.close()
    if (mock.hits('slow').length !== RUNS) throw new Error(`The service had ${mock.hits('slow').length} calls.`)
    return [
      {what: `Seconds for ${RUNS} runs that each wait ${SERVICE_MS / 1000} s`, value: seconds, atMost: 30},
      {what: 'MB of all processes at the peak', value: Math.max(...memory), atMost: 1000},
      {
        what: `Another workflow's 99th percentile of ${latencies.length} calls, ms`,
        value: quantile(latencies, 0.99),
        atMost: 250,
      },
    ]
  })
}

/** From killing a worker that waits for a GET, to that GET's arrival from another. Always on the hypervisor. */
export function recovery(): Promise<Check[]> {
  return withSubject({topology: 'hypervisor'}, async ({instance}) => {
    const mock = await startMock()
    const workflow = await instance.deploy([nodes.hook('onReceived'), mock.node('look')])
    await instance.must('PATCH', `/workflows/${workflow.id}/policy`, {recovery: 'safe'})
    const times: number[] = []
    for (let round = 1; round <= KILLS; round++) {
      await until(async () => (await instance.children('worker')).filter(({ready}) => ready).length === 2)
      const release = mock.hold('look')
      await workflow.call()
      const id = (await mock.reached('look', 2 * round - 1)).at(-1)?.query.execution
      const {pid} = await until(async () => (await instance.children()).find(({executions}) => executions.includes(id)))
      const killedAt = performance.now()
      process.kill(pid, 'SIGKILL')
      await mock.reached('look', 2 * round)
      times.push(performance.now() - killedAt)
      release()
      await workflow.reach('success', round)
    }
    mock.close()
    return [{what: `The median ms from ${KILLS} kills to the repeated call`, value: quantile(times, 0.5), atMost: 1000}]
  })
}
