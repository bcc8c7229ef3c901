import {isDeepStrictEqual} from 'node:util'
import {Client} from 'undici'
import {type Instance, until} from '../test/helpers/instance.js'
import {mean} from './resources.js'
import type {Deployed} from './workloads.js'

export const CONNECTIONS = 32

export interface Load {
  readonly connections?: number
  readonly seconds?: number
  readonly requests?: number
  readonly size?: number
}

export interface Pass {
  readonly count: number
  readonly ms: number
  readonly perSecond: number
  readonly medianMs: number
  readonly meanMs: number
}

let serial = 0

/** Sends one request at a time on each connection until the seconds or requests run out. A wrong answer throws. */
export async function load({url}: Instance, workload: Deployed, options: Load): Promise<Pass> {
  const {connections = 1, seconds = Number.POSITIVE_INFINITY, requests = Number.POSITIVE_INFINITY, size = 0} = options
  const latencies: number[] = []
  const startedAt = performance.now()
  let left = requests
  const drive = async (): Promise<void> => {
    const client = new Client(url)
    while (left-- > 0 && performance.now() - startedAt < 1000 * seconds) {
      const {input, answer} = workload.request(++serial, size)
      const sentAt = performance.now()
      const text = await post(client, workload.path, JSON.stringify(input))
      latencies.push(performance.now() - sentAt)
      if (text !== JSON.stringify(answer) && !isDeepStrictEqual(JSON.parse(text), answer)) {
        throw new Error(`A wrong answer: ${text.slice(0, 200)}`)
      }
    }
    await client.close()
  }
  await Promise.all(Array.from({length: connections}, drive))
  const [count, ms] = [latencies.length, performance.now() - startedAt]
  const medianMs = Float64Array.from(latencies).sort()[count >> 1] ?? 0
  return {count, ms, perSecond: (1000 * count) / ms, medianMs, meanMs: mean(latencies)}
}

/** undici's lowest level, as the load shares its cores with what it measures. */
function post(client: Client, path: string, body: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    client.dispatch(
      {path, method: 'POST', headers: ['content-type', 'application/json'], body},
      {
        onConnect() {},
        onHeaders: () => true,
        onData: (chunk) => chunks.push(chunk) > 0,
        onComplete: () => resolve(Buffer.concat(chunks).toString()),
        onError: reject,
      },
    )
  })
}

/** Throws unless each of a workload's workflows comes to have exactly this many executions of a status. */
export async function assertSaved(
  instance: Instance,
  {workflowIds}: Deployed,
  expected: number,
  status = 'success',
): Promise<void> {
  for (const workflowId of workflowIds) {
    await until(async () => {
      let count = 0
      for (let cursor: string | null = ''; cursor !== null; ) {
        const query = new URLSearchParams({workflowId, status, limit: '250', ...(cursor && {cursor})})
        const page = await instance.must('GET', `/executions?${query}`)
        count += page.data.length
        cursor = page.nextCursor
      }
      if (count !== expected) throw new Error(`${count} executions were saved for ${expected} answers.`)
      return true
    }, 120_000)
  }
}
