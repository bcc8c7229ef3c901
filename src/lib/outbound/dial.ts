import {ADDRCONFIG, type LookupAddress} from 'node:dns'
import {once} from 'node:events'
import {connect, type LookupFunction, type Socket} from 'node:net'
import {setTimeout as sleep} from 'node:timers/promises'
import {buildConnector} from 'undici'
import type {Adopt} from '../support/connection-pools.js'

/** How long one address has to itself before the next is tried beside it, as RFC 8305 advises. */
const HEAD_START_MS = 250

export interface Tls {
  readonly rejectUnauthorized?: boolean
  readonly ca?: string
  readonly cert?: string
  readonly key?: string
  readonly passphrase?: string
}

/** Opens connections for undici. Node's own way drops an address when it tries the next, and so misses a far host. */
export function dialer(lookup: LookupFunction, timeout: number, adopt: Adopt, tls?: Tls): buildConnector.connector {
  const handshake = buildConnector({...tls, timeout})
  const open = async (target: buildConnector.Options): Promise<Socket> => {
    const isSecure = target.protocol === 'https:'
    const port = Number(target.port) || (isSecure ? 443 : 80)
    const socket = await firstToAnswer(await addressesOf(target.hostname, lookup), port, timeout, adopt)
    if (!isSecure) return socket.ref()
    return new Promise((resolve, reject) => {
      handshake({...target, httpSocket: socket}, (error, secured) => (error ? reject(error) : resolve(secured.ref())))
    })
  }
  return (target, done) => {
    open(target).then(
      (socket) => done(null, socket),
      (error) => done(error, null),
    )
  }
}

/** IPv4 and IPv6 take turns, as one of them may be broken altogether. */
async function addressesOf(hostname: string, lookup: LookupFunction): Promise<string[]> {
  const found = await new Promise<LookupAddress[]>((resolve, reject) => {
    lookup(hostname, {all: true, hints: ADDRCONFIG}, (error, all) =>
      error ? reject(error) : resolve(all as LookupAddress[]),
    )
  })
  const counts: Record<number, number> = {}
  const turns = found.map(({address, family}) => {
    counts[family] = (counts[family] ?? 0) + 1
    return {address, turn: counts[family]}
  })
  return turns.sort((a, b) => a.turn - b.turn).map(({address}) => address)
}

async function firstToAnswer(
  addresses: readonly string[],
  port: number,
  timeout: number,
  adopt: Adopt,
): Promise<Socket> {
  const sockets: Socket[] = []
  const attempts: Promise<Socket>[] = []
  for (const host of addresses) {
    // An attempt may outlive its request, and must not keep the process alive then.
    const socket = connect({host, port, timeout, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000}).unref()
    socket.once('timeout', () => socket.destroy(Object.assign(new Error(), {code: 'CONNECT_TIMEOUT'})))
    sockets.push(adopt(socket.on('error', () => {})))
    attempts.push(once(socket, 'connect').then(() => socket))
    const settled = Promise.any(attempts).catch(() => undefined)
    if (await Promise.race([settled, sleep(HEAD_START_MS, undefined, {ref: false})])) break
  }
  const first = await Promise.any(attempts).catch(({errors}: AggregateError) => Promise.reject(errors[0]))
  for (const socket of sockets) if (socket !== first) socket.destroy()
  return first.setTimeout(0)
}
