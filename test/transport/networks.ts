import {randomUUID} from 'node:crypto'
import {once} from 'node:events'
import {type AddressInfo, connect, createServer, type Socket} from 'node:net'
import {onTestFinished} from 'vitest'
import {readSettings} from '../../src/lib/config/settings.js'
import {Router} from '../../src/lib/hypervisor/router.js'
import {createLogger} from '../../src/lib/support/log.js'
import {openIpc} from '../../src/lib/transport/ipc/backend.js'
import {assemble, openTransports, selectTransports} from '../../src/lib/transport/select.js'
import type {Transports} from '../../src/lib/transport/transports.js'
import {startProxy} from '../helpers/services.js'

/** One process's transports. */
export interface Participant extends Transports {
  readonly id: string
  /** Falls silent without a goodbye. */
  die(): void
}

/** Makes a network of its own for one test, and gives the function by which a process joins it. */
export type Network = () => () => Promise<Participant>

const log = createLogger({level: 'silent', format: 'text'})
export const newMember = () => ({id: randomUUID(), role: 'main' as const, log})

/** There is only one process, so all who join are the same. */
export const memoryNetwork: Network = () => {
  const member = newMember()
  const opened = openTransports(readSettings({}), member)
  onTestFinished(async () => (await opened).close())
  return async () => ({...(await opened), id: member.id, die() {}})
}

/** The real router and hosts, over real sockets. */
export function ipcNetwork(router = new Router({} as never)): ReturnType<Network> {
  const kinds = selectTransports(readSettings({N8N_HYPERVISOR_MODE: '1', N8N_HYPERVISOR_ROLE: 'main'}))
  let lastPid = 0
  return async () => {
    const server = createServer({noDelay: true}).listen(0, '127.0.0.1')
    await once(server, 'listening')
    const socket = connect({port: (server.address() as AddressInfo).port, host: '127.0.0.1', noDelay: true})
    const [primaryEnd] = (await once(server, 'connection')) as [Socket]
    server.close()
    const peer = router.attach(++lastPid, primaryEnd)
    primaryEnd.on('close', () => router.detach(peer, 'was killed'))
    const member = newMember()
    const transports = await assemble(kinds, {ipc: openIpc(member, socket)})
    onTestFinished(() => transports.close())
    return {...transports, id: member.id, die: () => void socket.destroy()}
  }
}

/** Short periods, and a prefix that keeps one test's keys from another's. */
export const redisVariables = (port: number) => ({
  EXECUTIONS_MODE: 'queue',
  QUEUE_BULL_REDIS_HOST: '127.0.0.1',
  QUEUE_BULL_REDIS_PORT: `${port}`,
  QUEUE_BULL_PREFIX: randomUUID(),
  QUEUE_WORKER_LOCK_DURATION: '1000',
  QUEUE_WORKER_LOCK_RENEW_TIME: '100',
  QUEUE_WORKER_STALLED_INTERVAL: '100',
  N8N_MULTI_MAIN_SETUP_KEY_TTL: '1',
  N8N_MULTI_MAIN_SETUP_CHECK_INTERVAL: '0.1',
})

export async function joinWith(variables: Record<string, string>) {
  const member = newMember()
  const transports = await openTransports(readSettings(variables), member)
  onTestFinished(() => transports.close())
  return {...transports, id: member.id}
}

export function redisNetwork(port: number): ReturnType<Network> {
  const variables = redisVariables(port)
  return async () => {
    const proxy = await startProxy(port)
    onTestFinished(() => proxy.close())
    const transports = await joinWith({...variables, QUEUE_BULL_REDIS_PORT: `${proxy.port}`})
    return {...transports, die: () => void proxy.close()}
  }
}

export const job = (executionId: string, priority = 100, epoch = 0) => ({executionId, workflowId: 'w', epoch, priority})

export function inbox({pubsub}: Pick<Transports, 'pubsub'>) {
  const messages: {type: string}[] = []
  pubsub.subscribe((message) => messages.push(message))
  return messages
}

export const never = () => new Promise<never>(() => {})
