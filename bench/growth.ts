import {createHash, randomBytes} from 'node:crypto'
import {Readable} from 'node:stream'
import {setTimeout as sleep} from 'node:timers/promises'
import {request} from 'undici'
import {type Instance, nodes} from '../test/support/instance.js'
import {assertSaved, CONNECTIONS, load} from './load.js'
import {greatestRiseMb, memoryMb, sqliteMb, writtenMb} from './resources.js'
import {type Topology, withSubject} from './subject.js'
import {type Deployed, deploy, WORKLOADS, type Workload} from './workloads.js'

export interface Check {
  readonly what: string
  readonly value: number
  readonly atMost: number
}

type GrowthCheck = (topology: Topology, seconds: number) => Promise<Check[]>

const DAY_MS = 86_400_000
const shown = (value: number): string => Number(value.toPrecision(3)).toLocaleString('en')

function ratio(what: string, [over, under]: [number, number], unit: string, atMost: number): Check {
  return {what: `${what}, ${shown(over)} over ${shown(under)} ${unit}`, value: over / under, atMost}
}

/**
 * Ten times the size may cost twelve times as much. Both sizes get the same work in all, and are timed until it is saved,
 * so that each bears its share of the garbage collection.
 */
function scales(workload: Workload, size: number): GrowthCheck {
  return (topology) =>
    withSubject({topology}, async ({instance}) => {
      const deployed = await deploy(instance, workload)
      const costOf = async (size: number, requests: number): Promise<{ms: number; mb: number}> => {
        const [startedAt, before] = [performance.now(), writtenMb(instance)]
        for (let sent = 0; sent < requests; sent++) {
          await load(instance, deployed, {requests: 1, size})
          await untilNoneIsLive(instance, deployed)
        }
        return {ms: (performance.now() - startedAt) / requests, mb: (writtenMb(instance) - before) / requests}
      }
      await load(instance, deployed, {requests: 4, connections: 2, size})
      await untilNoneIsLive(instance, deployed)
      const [small, large] = [await costOf(size, 30), await costOf(10 * size, 3)]
      const sizes = `${shown(10 * size)} against ${shown(size)}`
      return [
        ratio(`Time of ${sizes}`, [large.ms, small.ms], 'ms', 12),
        ratio(`Bytes written for ${sizes}`, [large.mb, small.mb], 'MB', 12),
      ]
    })
}

/** It asks again at once, as a pause would weigh more on a short run. */
async function untilNoneIsLive(instance: Instance, {workflowIds: [id]}: Deployed): Promise<void> {
  const live = `/executions?workflowId=${id}&status=new,running,waiting&limit=1`
  for (const deadline = Date.now() + 120_000; (await instance.must('GET', live)).data.length > 0; ) {
    if (Date.now() > deadline) throw new Error('Some executions did not end.')
  }
}

const full: GrowthCheck = (topology, seconds) =>
  withSubject({topology}, async ({instance}) => {
    const [echo, waits] = [await deploy(instance, WORKLOADS.echo), await deploy(instance, WORKLOADS.wait)]
    const measure = async (): Promise<Record<'rate' | 'list' | 'inspect', number>> => ({
      rate: (await load(instance, echo, {connections: CONNECTIONS, seconds})).perSecond,
      list: await commandMs(instance, ['list:executions']),
      inspect: await commandMs(instance, ['inspect-execution', '1']),
    })
    await load(instance, echo, {connections: CONNECTIONS, seconds: seconds / 2})
    const before = await measure()
    await load(instance, waits, {connections: CONNECTIONS, requests: 100_000, size: Date.now() + DAY_MS})
    await load(instance, echo, {connections: CONNECTIONS, requests: 1_000_000})
    const after = await measure()
    return [
      ratio(
        'Rate before and after 1,000,000 executions and 100,000 waits',
        [before.rate, after.rate],
        'a second',
        1.25,
      ),
      ratio('list:executions after and before', [after.list, before.list], 'ms', 1.2),
      ratio('inspect-execution after and before', [after.inspect, before.inspect], 'ms', 1.2),
      {what: 'Seconds for 10,000 waits that are due at once', value: await secondsToResume(instance), atMost: 10},
    ]
  })

async function commandMs(instance: Instance, args: string[]): Promise<number> {
  const times: number[] = []
  while (times.length < 7) {
    const startedAt = performance.now()
    const {code, stderr} = await instance.command(args)
    if (code !== 0) throw new Error(`${args[0]} failed: ${stderr}`)
    times.push(performance.now() - startedAt)
  }
  return times.sort((a, b) => a - b)[3] as number
}

async function secondsToResume(instance: Instance): Promise<number> {
  const waits: Deployed = await deploy(instance, WORKLOADS.wait)
  // A wait of under 65 s would sleep in place, and so need no resuming.
  const dueAt = Date.now() + 85_000
  await load(instance, waits, {connections: CONNECTIONS, requests: 10_000, size: dueAt})
  if (dueAt - Date.now() < 65_000) throw new Error('Starting the waits took too long for all of them to be stored.')
  await sleep(dueAt - Date.now())
  await untilNoneIsLive(instance, waits)
  const seconds = (Date.now() - dueAt) / 1000
  await assertSaved(instance, waits, 10_000)
  return seconds
}

const soak: GrowthCheck = (topology) =>
  withSubject({topology, prunes: true}, async ({instance}) => {
    const echo = await deploy(instance, WORKLOADS.echo)
    const minute = async (): Promise<Record<'rate' | 'memory' | 'stored', number>> => ({
      rate: (await load(instance, echo, {connections: CONNECTIONS, seconds: 60})).perSecond,
      memory: memoryMb(instance),
      stored: sqliteMb(instance),
    })
    const minutes = [await minute(), await minute(), await minute(), await minute(), await minute()] as const
    const [, , third, , fifth] = minutes
    const rates = minutes.map(({rate}) => rate)
    return [
      ratio('Rate of the best and worst of five minutes', [Math.max(...rates), Math.min(...rates)], 'a second', 1.33),
      ratio('Memory after five and three minutes', [fifth.memory, third.memory], 'MB', 1.2),
      ...(topology === 'redis'
        ? []
        : [ratio('SQLite after five and three minutes', [fifth.stored, third.stored], 'MB', 1.2)]),
    ]
  })

const upload: GrowthCheck = (topology) =>
  withSubject({topology}, async ({instance}) => {
    const {url} = await instance.deploy([nodes.hook('responseNode'), nodes.respond({respondWith: 'binary'})])
    const passThrough = async (megabytes: number): Promise<void> => {
      const pieces: Buffer[] = Array(megabytes).fill(randomBytes(1_000_000))
      const headers = {'content-type': 'application/octet-stream'}
      const {body} = await request(url, {method: 'POST', headers, body: Readable.from(pieces)})
      if ((await digestOf(body)) !== (await digestOf(pieces))) throw new Error('The download differs from the upload.')
    }
    await passThrough(1)
    const value = await greatestRiseMb(instance, () => passThrough(200))
    return [{what: 'Extra MB in any process for a 200 MB upload and download', value, atMost: 100}]
  })

async function digestOf(content: Iterable<Buffer> | AsyncIterable<Buffer>): Promise<string> {
  const hash = createHash('sha256')
  for await (const piece of content) hash.update(piece)
  return hash.digest('hex')
}

export const GROWTH_CHECKS: Record<string, GrowthCheck> = {
  items: scales(WORKLOADS.items, 10_000),
  loop: scales(WORKLOADS.loop, 2000),
  full,
  soak,
  upload,
}
