import {randomUUID} from 'node:crypto'
import {Cluster, Redis, type RedisOptions} from 'ioredis'
import {wrongSetting} from '../../config/environment.js'
import type {RedisSettings} from '../../config/transports.js'
import {within} from '../../support/async.js'
import {codeOf, messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import {inTime} from '../in-time.js'

export type Client = Redis | Cluster

const FIRST_CONNECT_MS = 2000
const PROBES_PER_TIMEOUT = 4
/** What a primary says once it has become a replica. Inside a script's error, Redis 6 does not put it first. */
const DEMOTED = /\b(READONLY|MASTERDOWN)\b/
const reconnectDelay = (attempt: number): number => Math.min(100 * attempt, 1000)

/**
 * A process's two connections to Redis, one for commands and one for subscriptions. Both are made again for as long as it
 * takes. Meanwhile commands fail at once: none is held back or sent twice.
 */
export class Connection {
  readonly client: Client
  /** A cluster keeps the keys that share a prefix in braces on one node, which scripts need. */
  readonly prefix: string
  private readonly subscriber: Client
  private readonly listeners = new Map<string, (text: string) => void>()
  private readonly watchdogs: NodeJS.Timeout[]
  private isAway = false
  private isClosed = false
  /** Why Redis last refused to select our database, until it does. */
  private wrongDatabase: Error | undefined

  constructor(
    private readonly settings: RedisSettings,
    private readonly log: Logger,
  ) {
    const {prefix, clusterNodes, timeoutMs} = settings
    this.prefix = clusterNodes.length > 0 && !/\{.+\}/.test(prefix) ? `{${prefix}}` : prefix
    this.client = createClient(settings, 'commands')
    this.client
      .on('error', (error) => this.onError(error))
      .on('ready', () => this.checkWrites())
      .once('ready', () => this.client.on('ready', () => this.followCommands()))
    this.subscriber = createClient(settings, 'subscriptions')
    this.subscriber
      .on('error', (error) => log.debug(`Redis subscriptions are interrupted: ${messageOf(error)}`))
      .on('ready', () => this.attempt(this.subscribe()))
      .on('pmessage', (pattern: string, _channel: string, text: string) => this.listeners.get(pattern)?.(text))
    // Subscribing again changes nothing, and unlike a ping it takes the subscribing socket in a cluster too.
    this.watchdogs = [
      watch(this.client, () => Promise.all([this.client.ping(), this.checkWrites()]), timeoutMs),
      watch(this.subscriber, () => this.subscribe(), timeoutMs),
    ]
  }

  /** Waits briefly for the first attempt to connect, whatever its outcome. */
  async settle(): Promise<void> {
    const tried = (client: Client): Promise<unknown> =>
      new Promise((resolve) => client.once('ready', resolve).once('close', resolve))
    await within(FIRST_CONNECT_MS, Promise.all([tried(this.client), tried(this.subscriber)]))
  }

  /** Refuses settings with which a Redis that answers will never work. One that is away is not held against them. */
  async assertUsable({needsChannels}: {needsChannels: boolean}): Promise<void> {
    const {client, subscriber, wrongDatabase, prefix} = this
    const {db, username = 'default'} = this.settings
    if (wrongDatabase) {
      throw wrongSetting(`QUEUE_BULL_REDIS_DB is ${db}, which Redis refuses: ${wrongDatabase.message}`, wrongDatabase)
    }
    const assertAllowed = async (what: string, command: Promise<unknown>): Promise<void> => {
      const failure = await within(
        FIRST_CONNECT_MS,
        command.then(() => undefined, messageOf),
      )
      if (failure?.includes('NOPERM'))
        throw wrongSetting(`The ACL of Redis's user "${username}" must allow ${what}: ${failure}`)
    }
    await assertAllowed(
      `scripts, and the keys that start with "${prefix}:"`,
      Promise.all([this.write(), client.eval('return 1', 0)]),
    )
    if (!needsChannels) return
    // Redis allows a pattern only to a user who has that very pattern or all channels, and ours hold random ids.
    const channel = this.channel(`to:${randomUUID()}`)
    const listened = subscriber.psubscribe(channel).then(() => subscriber.punsubscribe(channel))
    await assertAllowed('pub/sub on all channels (&*)', Promise.all([listened, client.publish(channel, '')]))
  }

  key(name: string): string {
    return `${this.prefix}:baton:${name}`
  }

  /** Channels, unlike keys, are shared by all of a server's databases. */
  channel(name: string): string {
    return this.key(`${this.settings.db}:${name}`)
  }

  /** Hears `channel` from now on, across reconnections; with a `wildcard`, every channel that starts with it. */
  listen(channel: string, listener: (text: string) => void, wildcard: '*' | '' = ''): void {
    this.listeners.set(channel.replace(/[*?[\]\\]/g, '\\$&') + wildcard, listener)
    this.attempt(this.subscribe())
  }

  /** Gives a command's result, or an `unavailable` refusal within a few seconds. */
  call<T>(command: Promise<T>): Promise<T> {
    return inTime('Redis', command)
  }

  /** For a command whose loss is made good later, by a retry or an expiry. */
  async attempt<T>(command: Promise<T>): Promise<T | undefined> {
    try {
      return await this.call(command)
    } catch (error) {
      this.log.debug(messageOf(error))
      return undefined
    }
  }

  /** By a write, since a replica or a full Redis answers PING and yet takes no job. */
  async ping(): Promise<void> {
    await this.call(Promise.all([this.write(), this.subscribe()]))
  }

  close(): void {
    this.isClosed = true
    for (const watchdog of this.watchdogs) clearInterval(watchdog)
    this.client.disconnect()
    this.subscriber.disconnect()
  }

  private write(): Promise<unknown> {
    return this.client.set(this.key('probe'), '', 'PX', this.settings.timeoutMs)
  }

  private checkWrites(): void {
    this.write().then(
      () => this.reportBack(),
      (error) => this.isClosed || this.reportAway(error),
    )
  }

  private onError(error: Error & {command?: {name: string}}): void {
    // ioredis would go on in database 0, which may be another instance's.
    if (
      error.command?.name === 'select' &&
      error.name === 'ReplyError' &&
      !/^(NOAUTH|LOADING|BUSY)/.test(error.message)
    ) {
      this.wrongDatabase = error
      this.client.disconnect(true)
    }
    this.reportAway(error)
  }

  /** The address may lead to another server by now, and messages reach only those who listen where they are sent. */
  private followCommands(): void {
    if (['connect', 'ready'].includes(this.subscriber.status)) this.subscriber.disconnect(true)
  }

  private subscribe(): Promise<unknown> {
    return this.listeners.size > 0 ? this.subscriber.psubscribe(...this.listeners.keys()) : this.subscriber.ping()
  }

  private reportAway(error: unknown): void {
    const {clusterNodes, host, port} = this.settings
    const address = clusterNodes.join(', ') || `${host}:${port}`
    // Refusals from several addresses of one name come as an error with a code and no message.
    const reason = messageOf(error) || codeOf(error)
    if (!this.isAway) this.log.warn(`Redis at ${address} is unavailable (${reason}). Trying until it is back.`)
    this.isAway = true
  }

  private reportBack(): void {
    if (this.isAway) this.log.info('Redis is back.')
    this.isAway = false
    this.wrongDatabase = undefined
  }
}

/** The commands of one turn of the event loop share a write. Auto-pipelining would copy all of Bull's scripts each time. */
class BatchingRedis extends Redis {
  override sendCommand(...command: Parameters<Redis['sendCommand']>): unknown {
    const {stream} = this
    if (this.status === 'ready' && !stream.writableCorked) {
      stream.cork()
      setImmediate(() => stream.uncork())
    }
    return super.sendCommand(...command)
  }
}

function createClient(settings: RedisSettings, use: 'commands' | 'subscriptions'): Client {
  const {host, port, db, username, password, clusterNodes, timeoutMs} = settings
  const options: RedisOptions = {
    username,
    password,
    tls: settings.tls ? {} : undefined,
    keepAlive: 5000,
    connectTimeout: timeoutMs,
    disconnectTimeout: 100,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
    autoResubscribe: false,
  }
  if (clusterNodes.length === 0) {
    return new BatchingRedis({
      ...options,
      host,
      port,
      db,
      enableOfflineQueue: false,
      retryStrategy: reconnectDelay,
      // After a failover the address leads to the new primary, but only for a new connection.
      reconnectOnError: ({message}) => DEMOTED.test(message),
    })
  }
  return new Cluster([...clusterNodes], {
    enableAutoPipelining: use === 'commands',
    enableOfflineQueue: false,
    clusterRetryStrategy: reconnectDelay,
    // Certificates name hosts, so names must reach the socket unresolved.
    dnsLookup: (hostname, resolved) => resolved(null, hostname),
    redisOptions: options,
  })
}

/**
 * A half-open socket raises no error, so one that answers no probe for `timeoutMs` is given up. Silence is counted in
 * rounds, so that this process's own stall does not count against Redis.
 */
function watch(client: Client, probe: () => Promise<unknown>, timeoutMs: number): NodeJS.Timeout {
  let silentRounds = 0
  const heard = (): void => {
    silentRounds = 0
  }
  client.on('connect', heard)
  return setInterval(() => {
    if (client.status !== 'ready' && client.status !== 'connect') return
    if (++silentRounds <= PROBES_PER_TIMEOUT) return void probe().then(heard, () => {})
    heard()
    client.emit('error', new Error(`no answer for ${timeoutMs} ms`))
    client.disconnect(true)
  }, timeoutMs / PROBES_PER_TIMEOUT).unref()
}
