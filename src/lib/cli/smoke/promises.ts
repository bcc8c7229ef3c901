import {isFinal} from '../../store/execution-row.js'
import type {JsonObject} from '../../support/json.js'
import {type Execution, path} from '../api/client.js'
import {poll} from '../api/waiting.js'
import {chooseChild, killChild} from '../cluster/children.js'
import {outputOf} from '../execution/outcome.js'
import {stopOne} from '../execution/stopping.js'
import {counted, duration} from '../terminal/wording.js'
import {type Check, type CheckResult, must, runChecks} from './checks.js'
import {startStallingService} from './stalling-service.js'
import {Throwaway} from './throwaway.js'

const PATIENCE_MS = 30_000
/** Well under the 15 s after which a silent worker's executions would be settled anyway. */
const FAST_MS = 10_000

async function eventually<T>(what: string, probe: () => Promise<T | undefined | false>): Promise<T> {
  const found = await poll(probe, PATIENCE_MS)
  must(found, `${what} took more than ${duration(PATIENCE_MS)}`)
  return found
}

async function enqueue({api}: Throwaway, workflow: string, input: JsonObject = {}): Promise<string> {
  return (await api.post<{executionId: string}>(path`/workflows/${workflow}/run`, {input})).executionId
}

function atRest({api}: Throwaway, id: string): Promise<Execution> {
  return eventually(`Execution ${id}`, async () => {
    const execution = await api.execution(id)
    return execution.status !== 'new' && execution.status !== 'running' && execution
  })
}

async function call(url: string, body: JsonObject = {}): Promise<{status: number; text: string}> {
  // A connection of its own, as one that was kept may lead to a main that has since been killed.
  const headers = {'content-type': 'application/json', connection: 'close'}
  const response = await fetch(url, {
    method: 'POST',
    headers,
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  })
  return {status: response.status, text: await response.text()}
}

/** The one execution that a worker is running. */
function inHand({api}: Throwaway): Promise<string> {
  return eventually(
    'Starting the job',
    async () => (await api.status()).processes?.flatMap(({executions}) => executions)[0],
  )
}

async function runsAJob(cluster: Throwaway): Promise<string> {
  const execution = await atRest(cluster, await enqueue(cluster, 'double', {number: 21}))
  const [holder = 'nobody'] = execution.holders
  must(
    outputOf(execution)[0]?.twice === 42,
    `it ended as ${execution.status}: ${execution.data.resultData.error?.message}`,
  )
  must(holder.startsWith('worker'), `it ran in ${holder}`)
  return `${holder} ran execution ${execution.id}`
}

async function relaysAResponse({url}: Throwaway): Promise<string> {
  const {status, text} = await call(`${url}/webhook/relay`, {word: 'baton'})
  must(status === 201 && text === 'baton', `the caller got ${status}: ${text}`)
  return "the caller got the worker's 201"
}

async function stopsAJob(cluster: Throwaway): Promise<string> {
  await enqueue(cluster, 'slow')
  const {id, status} = await stopOne(cluster.api, await inHand(cluster))
  must(status === 'canceled', `execution ${id} is ${status}`)
  await eventually('Letting go', async () =>
    (await cluster.api.status()).processes?.every(({executions}) => !executions.includes(id)),
  )
  return `the worker let go of execution ${id}`
}

async function survivesAHog(cluster: Throwaway): Promise<string> {
  const id = await enqueue(cluster, 'hog')
  let served = 0
  const hog = await eventually('Ending the hog', async () => {
    await relaysAResponse(cluster)
    served++
    const execution = await cluster.api.execution(id)
    return isFinal(execution.status) && execution
  })
  must(/memory/i.test(hog.data.resultData.error?.message ?? ''), `the hog ended as ${hog.status}, not for its memory`)
  await runsAJob(cluster)
  must(
    (await cluster.api.status()).processes?.every(({respawns}) => respawns === 0),
    'a process went down with it',
  )
  return `it failed alone, while ${counted(served, 'call was', 'calls were')} answered`
}

async function replacesAWorker(cluster: Throwaway): Promise<string> {
  const answer = call(`${cluster.url}/webhook/slow`).then(
    ({status}) => ({status, at: Date.now()}),
    () => undefined,
  )
  const worker = await chooseChild(cluster.api, {execution: await inHand(cluster)})
  const killedAt = Date.now()
  const {executions, replacement} = await killChild(cluster.api, worker, 'SIGKILL')
  const {status = 0, at = Number.NaN} = (await answer) ?? {}
  must(status >= 500 && at - killedAt < FAST_MS, 'its caller was not told at once')
  must(executions[0]?.status === 'crashed', `its execution is ${executions[0]?.status}`)
  return `${status} after ${duration(at - killedAt)}, a new worker after ${duration(replacement?.afterMs ?? 0)}`
}

async function recoversARun(cluster: Throwaway): Promise<string> {
  const {api, url} = cluster
  await api.call('PATCH', '/workflows/recover/policy', {recovery: 'safe'})
  const service = await startStallingService()
  try {
    const answer = call(`${url}/webhook/recover`, {url: service.url}).catch(() => undefined)
    await eventually('Calling the service', async () => service.calls > 0)
    const id = await inHand(cluster)
    const {executions} = await killChild(api, await chooseChild(api, {execution: id}), 'SIGKILL')
    must(executions[0]?.recovered, `execution ${id} is ${executions[0]?.status}, and was not recovered`)
    const {status = 'no answer', text = ''} = (await answer) ?? {}
    must(status === 200 && text === JSON.stringify({id}), `the caller of execution ${id} got ${status}: ${text}`)
    return `execution ${id} outlived its worker, and answered its caller`
  } finally {
    service.close()
  }
}

async function movesTheLead({api}: Throwaway): Promise<string> {
  const old = await chooseChild(api, {leader: true})
  await killChild(api, old, 'SIGKILL')
  const leaders = (await api.status()).processes?.filter(({leader}) => leader) ?? []
  must(leaders.length === 1 && leaders[0]?.pid !== old.pid, `${leaders.length} mains lead`)
  return `from main ${old.pid} to main ${leaders[0]?.pid}`
}

async function keepsAWait(cluster: Throwaway): Promise<string> {
  const {id, status} = await atRest(cluster, await enqueue(cluster, 'wait'))
  const {resumeUrl} = await cluster.api.relatives(id)
  must(resumeUrl, `execution ${id} is ${status}`)
  await cluster.kill()
  await cluster.start()
  await call(resumeUrl, {after: 'restart'})
  const resumed = await atRest(cluster, id)
  must(
    (outputOf(resumed)[0]?.body as JsonObject | undefined)?.after === 'restart',
    `execution ${id} is ${resumed.status}`,
  )
  return `execution ${id} went on after every process had been killed`
}

async function needsNoRedis(cluster: Throwaway): Promise<string> {
  const kinds = new Set(Object.values((await cluster.api.status()).transports))
  must(
    cluster.redisConnections === 0 && !kinds.has('redis'),
    `${counted(cluster.redisConnections, 'connection')} reached its port`,
  )
  return `every transport is ${[...kinds].join(' or ')}, and its port heard nothing`
}

/** In this order, each leaves the cluster idle and whole for the next. */
const PROMISES: readonly Check<Throwaway>[] = [
  ['A worker picks up a job', runsAJob],
  ['A response is relayed', relaysAResponse],
  ['A stop reaches a worker', stopsAJob],
  ['A memory hog harms nobody else', survivesAHog],
  ['A killed worker fails fast and returns', replacesAWorker],
  ['A lost execution is recovered', recoversARun],
  ['Leadership moves', movesTheLead],
  ['A wait survives a restart', keepsAWait],
  ['Nothing connects to Redis', needsNoRedis],
]

/** `bin` is baton's own script. The cluster is removed however the checks end. */
export async function* provePromises(bin: string, interrupted: AbortSignal): AsyncGenerator<CheckResult> {
  const cluster = await Throwaway.create(bin)
  interrupted.addEventListener('abort', () => void cluster.remove().then(() => process.exit(130)))
  try {
    await cluster.start()
    for await (const result of runChecks(PROMISES, cluster)) if (!interrupted.aborted) yield result
  } finally {
    await cluster.remove()
  }
}
