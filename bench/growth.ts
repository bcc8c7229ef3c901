import {createHash, randomBytes} from 'node:crypto'
import {Readable} from 'node:stream'
import {setTimeout as sleep} from 'node:timers/promises'
import {request} from 'undici'
import {type Instance, nodes, until} from '../test/helpers/instance.js'
import {multiplyExecutions} from './database.js'
import {assertSaved, CONNECTIONS, load} from './load.js'
import {databaseMb, greatestRiseMb, mean, memoryMb, writtenMb} from './resources.js'
import {type Topology, withSubject} from './subject.js'
import {answeredWhenSaved, type Deployed, deploy, WORKLOADS, type Workload} from './workloads.js'

export interface Check {
  readonly what: string
  readonly value: number
  readonly atMost: number
}

type GrowthCheck = (topology: Topology, seconds: number) => Promise<Check[]>

interface Cost {
  readonly ms: number
  readonly mb: number
}

const TURNS = 4
const DAY_MS = 86_400_000
const shown = (value: number): string => Number(value.toPrecision(3)).toLocaleString('en')

export function ratio(what: string, [over, under]: [number, number], unit: string, atMost: number): Check {
  return {what: `${what}, ${shown(over)} over ${shown(under)} ${unit}`, value: over / under, atMost}
}

/**
 * Ten times the size may cost twelve times as much. The sizes take turns and get the same work in all, so that each
 * bears its share of the garbage collection.
 */
function scales(workload: Workload, size: number): GrowthCheck {
  return (topology) =>
    withSubject({topology}, async ({instance}) => {
      const deployed = await deploy(instance, answeredWhenSaved(workload))
      const costOf = async (size: number, requests: number): Promise<Cost> => {
        const before = writtenMb(instance)
        const {meanMs} = await load(instance, deployed, {requests, size})
        return {ms: meanMs, mb: (writtenMb(instance) - before) / requests}
      }
      const warmUp = await load(instance, deployed, {requests: 6, connections: 2, size})
      const small: Cost[] = []
      const large: Cost[] = []
      while (large.length < TURNS) {
        small.push(await costOf(size, 10))
        large.push(await costOf(10 * size, 1))
      }
      await assertSaved(instance, deployed, warmUp.count + 11 * TURNS)
      const means = (key: keyof Cost): [number, number] => [
        mean(large.map((cost) => cost[key])),
        mean(small.map((cost) => cost[key])),
      ]
      const sizes = `${shown(10 * size)} against ${shown(size)}`
      return [
        ratio(`Time of ${sizes}`, means('ms'), 'ms', 12),
        ratio(`Bytes written for ${sizes}`, means('mb'), 'MB', 12),
      ]
    })
}

/** A full and an empty instance take turns, since a machine's own speed drifts over minutes. */
const full: GrowthCheck = (topology, seconds) =>
  withSubject({topology}, (emptySubject) =>
    withSubject({topology}, async ({instance, start}) => {
      const [echo, waits] = [await deploy(instance, WORKLOADS.echo), await deploy(instance, WORKLOADS.wait)]
      await load(instance, waits, {connections: CONNECTIONS, requests: 100_000, size: Date.now() + DAY_MS})
      await assertSaved(instance, waits, 100_000, 'waiting')
      await load(instance, echo, {connections: CONNECTIONS, requests: 1000})
      // In new processes, or all that warming up would hide a slowdown.
      await instance.halt('SIGTERM')
      await multiplyExecutions(instance, echo.workflowIds[0] as string, 1_000_000)
      await start()

      const empty = emptySubject.instance
      const loads = [
        [empty, await deploy(empty, WORKLOADS.echo)],
        [instance, echo],
      ] as const
      const rate = async (side: 0 | 1): Promise<number> =>
        (await load(loads[side][0], loads[side][1], {connections: CONNECTIONS, seconds: seconds / 4})).perSecond
      const commandMs = (...args: string[]): Promise<[number, number]> =>
        inTurns(15, (side) => timeOf(side ? empty : instance, args))
      await load(empty, loads[0][1], {requests: 100})
      const [list, inspect] = [await commandMs('list:executions'), await commandMs('inspect-execution', '1')]
      await inTurns(2, rate)
      return [
        ratio(
          'Rate of an empty instance and one with 1,000,000 executions and 100,000 waits',
          await inTurns(7, rate),
          'a second',
          1.25,
        ),
        ratio('list:executions, full and empty', list, 'ms', 1.2),
        ratio('inspect-execution, full and empty', inspect, 'ms', 1.2),
        {what: 'Seconds for 10,000 waits that are due at once', value: await secondsToResume(instance), atMost: 10},
      ]
    }),
  )

/** The median of each side. */
export async function inTurns(turns: number, measure: (side: 0 | 1) => Promise<number>): Promise<[number, number]> {
  const readings: [number[], number[]] = [[], []]
  for (let turn = 0; turn < turns; turn++) for (const side of [0, 1] as const) readings[side].push(await measure(side))
  return readings.map((values) => values.sort((a, b) => a - b)[turns >> 1]) as [number, number]
}

export async function timeOf(instance: Instance, args: string[]): Promise<number> {
  const startedAt = performance.now()
  const {code, stderr} = await instance.command(args)
  if (code !== 0) throw new Error(`${args[0]} failed: ${stderr}`)
  return performance.now() - startedAt
}

async function secondsToResume(instance: Instance): Promise<number> {
  const waits: Deployed = await deploy(instance, WORKLOADS.wait)
  // A wait of under 65 s would sleep in place, and so need no resuming.
  const dueAt = Date.now() + 85_000
  await load(instance, waits, {connections: CONNECTIONS, requests: 10_000, size: dueAt})
  if (dueAt - Date.now() < 65_000) throw new Error('Starting the waits took too long for all of them to be stored.')
  await sleep(dueAt - Date.now())
  // To find no waiting one, the database reads those of the other workflow, so asking for that all along would be a load.
  const hasAny = (status: string): Promise<boolean> => anyExecution(instance, waits, status)
  await until(async () => !(await hasAny('new,running')) && !(await hasAny('new,running,waiting')), 120_000)
  const seconds = (Date.now() - dueAt) / 1000
  await assertSaved(instance, waits, 10_000)
  return seconds
}

async function anyExecution(instance: Instance, {workflowIds: [id]}: Deployed, status: string): Promise<boolean> {
  return (await instance.must('GET', `/executions?workflowId=${id}&status=${status}&limit=1`)).data.length > 0
}

const soak: GrowthCheck = (topology) =>
  withSubject({topology, prunes: true}, async ({instance}) => {
    const echo = await deploy(instance, WORKLOADS.echo)
    const minute = async (): Promise<Record<'rate' | 'memory' | 'stored', number>> => {
      // Memory rises and falls with each garbage collection, so one reading says little.
      const readings: number[] = []
      const reader = setInterval(() => readings.push(memoryMb(instance)), 3000)
      const loading = load(instance, echo, {connections: CONNECTIONS, seconds: 60})
      const {perSecond} = await loading.finally(() => clearInterval(reader))
      return {rate: perSecond, memory: mean(readings), stored: await databaseMb(instance)}
    }
    const minutes = [await minute(), await minute(), await minute(), await minute(), await minute()] as const
    if (await anyExecution(instance, echo, 'error,crashed,canceled')) throw new Error('Some executions failed.')
    const [, , third, , fifth] = minutes
    const rates = minutes.map(({rate}) => rate)
    return [
      ratio('Rate of the best and worst of five minutes', [Math.max(...rates), Math.min(...rates)], 'a second', 1.33),
      ratio('Memory in the fifth and third minute', [fifth.memory, third.memory], 'MB', 1.1),
      ratio('The database after five and three minutes', [fifth.stored, third.stored], 'MB', 1.2),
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
