import {STATUSES} from '../../store/execution-row.js'
import type {ApiClient} from '../api/client.js'
import {counted} from '../terminal/wording.js'
import {type Check, must} from './checks.js'

const PATIENCE_MS = 10_000

export interface LiveInstance {
  readonly api: ApiClient
  readonly healthUrl: string
}

async function answersOk(url: string): Promise<string> {
  const response = await fetch(url, {signal: AbortSignal.timeout(PATIENCE_MS)}).catch((error) => {
    throw error.cause ?? error
  })
  await response.body?.cancel()
  must(response.ok, `${url} answered ${response.status}`)
  return url
}

/** These only read, so they are safe on an instance in production. */
export const LIVE_CHECKS: readonly Check<LiveInstance>[] = [
  ['The server is up', ({healthUrl}) => answersOk(healthUrl)],
  ['Its database and transports answer', ({healthUrl}) => answersOk(`${healthUrl}/readiness`)],
  [
    'The API takes the key',
    async ({api}) => {
      const [latest] = await api.executions({statuses: STATUSES}, 1)
      return latest ? `the latest execution is ${latest.id} (${latest.status})` : 'there is no execution yet'
    },
  ],
  [
    'One main leads',
    async ({api}) => {
      const leaders = (await api.status()).processes?.filter(({leader}) => leader) ?? []
      must(leaders.length === 1, `${leaders.length} processes lead`)
      return `main ${leaders[0]?.pid}`
    },
  ],
  [
    'Something takes work',
    async ({api}) => {
      const {mode, processes, paused, executions} = await api.status()
      const takers =
        processes?.filter(({role, ready}) => ready && role === (mode === 'regular' ? 'main' : 'worker')) ?? []
      must(takers.length > 0, 'no worker is running')
      must(!paused, 'the queue is paused')
      return `${counted(takers.length, takers[0]?.role ?? '')}, ${executions.new} queued`
    },
  ],
]
