import {type ChildProcess, spawn} from 'node:child_process'
import {randomUUID} from 'node:crypto'
import {once} from 'node:events'
import {mkdir, mkdtemp, rm, writeFile} from 'node:fs/promises'
import {type AddressInfo, createServer, type Server} from 'node:net'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {BatonError} from '../../support/errors.js'
import {ApiClient} from '../api/client.js'
import {overHttp} from '../api/connection.js'
import {poll} from '../api/waiting.js'
import {SMOKE_WORKFLOWS} from './workflows.js'

const LOOPBACK = '127.0.0.1'
const BOOT_MS = 60_000
const WORKER_HEAP_MB = 128

/** A hypervisor on loopback with a data folder of its own. None of the operator's settings reach it. */
export class Throwaway {
  /** How many connections were made to the address that it was given for Redis. */
  redisConnections = 0
  private running?: {primary: ChildProcess; gone: Promise<unknown>}
  private isRemoved = false

  private constructor(
    private readonly bin: string,
    private readonly env: Record<string, string> & {BATON_HOME: string},
    private readonly redisStandIn: Server,
    readonly url: string,
    readonly api: ApiClient,
  ) {
    redisStandIn.on('connection', (socket) => {
      this.redisConnections++
      socket.destroy()
    })
  }

  /** Starts nothing yet. */
  static async create(bin: string): Promise<Throwaway> {
    const home = await mkdtemp(join(tmpdir(), 'baton-smoke-'))
    await mkdir(join(home, 'workflows'))
    await writeFile(join(home, 'workflows', 'smoke.json'), JSON.stringify(SMOKE_WORKFLOWS))
    const [[spare, port], [redisStandIn, redisPort]] = [await listen(), await listen()]
    await once(spare.close(), 'close')
    const [url, apiKey] = [`http://${LOOPBACK}:${port}`, randomUUID()]
    const env = {
      BATON_HOME: home,
      BATON_API_KEY: apiKey,
      N8N_LISTEN_ADDRESS: LOOPBACK,
      N8N_PORT: port,
      N8N_WEBHOOK_URL: url,
      QUEUE_BULL_REDIS_HOST: LOOPBACK,
      QUEUE_BULL_REDIS_PORT: redisPort,
    }
    return new Throwaway(bin, env, redisStandIn, url, new ApiClient(await overHttp(url, apiKey), '/api/v1'))
  }

  async start(): Promise<void> {
    if (this.isRemoved) throw new BatonError('failed', 'interrupted', 'The smoke test was interrupted.')
    const args = [this.bin, 'hypervisor', '--workflows', 'workflows', '--worker-heap-mb', `${WORKER_HEAP_MB}`]
    const primary = spawn(process.execPath, args, {
      env: this.env,
      cwd: this.env.BATON_HOME,
      stdio: ['ignore', 'ignore', 'pipe'],
    })
    let log = ''
    primary.stderr.on('data', (text) => {
      log = log.slice(-1000) + text
    })
    // The children share that pipe, so it closes only when the last of them has gone.
    this.running = {primary, gone: once(primary, 'close').catch(() => {})}
    const hasEnded = (): boolean => primary.exitCode !== null || primary.signalCode !== null
    const isReady = (): Promise<boolean> =>
      fetch(`${this.url}/healthz/readiness`).then(
        ({ok}) => ok,
        () => false,
      )
    if ((await poll(async () => hasEnded() || (await isReady()), BOOT_MS)) && !hasEnded()) return
    throw new BatonError('failed', 'no-boot', `The hypervisor did not start: ${log.trim().split('\n').at(-1)}`)
  }

  /** With no chance to tidy up. The children follow their primary. */
  async kill(): Promise<void> {
    this.running?.primary.kill('SIGKILL')
    await this.running?.gone
  }

  /** Safe to call twice. */
  async remove(): Promise<void> {
    this.isRemoved = true
    await this.kill()
    await this.api.close()
    this.redisStandIn.close()
    await rm(this.env.BATON_HOME, {recursive: true, force: true})
  }
}

async function listen(): Promise<[server: Server, port: string]> {
  const server = createServer().listen(0, LOOPBACK)
  await once(server, 'listening')
  return [server, `${(server.address() as AddressInfo).port}`]
}
