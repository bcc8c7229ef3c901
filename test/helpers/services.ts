import {type ChildProcess, execFile, execFileSync, spawn} from 'node:child_process'
import {createHash} from 'node:crypto'
import {once} from 'node:events'
import {existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync} from 'node:fs'
import {rename} from 'node:fs/promises'
import {type AddressInfo, connect, createServer, type Socket} from 'node:net'
import {tmpdir} from 'node:os'
import {delimiter, join} from 'node:path'
import {fileURLToPath} from 'node:url'
import {promisify} from 'node:util'
import {describe} from 'vitest'

const LOOPBACK = '127.0.0.1'
/** Debian keeps PostgreSQL's server programs off the PATH. */
const DEBIAN_POSTGRES = '/usr/lib/postgresql'
export const CACHE = fileURLToPath(new URL('../../node_modules/.cache/baton', import.meta.url))

const run = promisify(execFile)

/** A throwaway server on loopback. */
export interface Service {
  readonly port: number
  /** The settings that point baton at it. */
  readonly env: Record<string, string>
  halt(): Promise<void>
  /** Brings it back on the same port. Redis comes back empty; PostgreSQL keeps its data. */
  start(): Promise<void>
  remove(): Promise<void>
}

export function findProgram(name: string): string | undefined {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).reverse() : []
  return [
    ...(process.env.PATH ?? '').split(delimiter),
    '/usr/sbin',
    ...versions.map((one) => join(DEBIAN_POSTGRES, one, 'bin')),
  ]
    .map((folder) => join(folder, name))
    .find((file) => existsSync(file))
}

const program = (name: string) => findProgram(name) ?? name

/** A `describe` that says it skipped when a program is not installed, or fails then under BATON_TEST_NO_SKIP=1. */
export function describeWith(programs: string | string[], title: string, suite: () => void): void {
  const missing = [programs].flat().find((name) => !findProgram(name))
  if (!missing) return void describe(title, suite)
  if (process.env.BATON_TEST_NO_SKIP === '1') throw new Error(`"${title}" needs ${missing}, which is not installed.`)
  process.stderr.write(`Skipped "${title}": ${missing} is not installed.\n`)
  describe.skip(title, suite)
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, LOOPBACK)
  await once(server, 'listening')
  const {port} = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

/** Needs `redis-server`. */
export async function startRedis(options: string[] = []): Promise<Service> {
  const port = await freePort()
  const dir = mkdtempSync(join(tmpdir(), 'baton-redis-'))
  return startService({
    port,
    dir,
    env: {QUEUE_BULL_REDIS_HOST: LOOPBACK, QUEUE_BULL_REDIS_PORT: `${port}`},
    launch: () =>
      spawn('redis-server', ['--bind', LOOPBACK, '--port', `${port}`, '--save', '', ...options], {cwd: dir}),
    readyLine: 'Ready to accept connections',
    haltSignal: 'SIGKILL',
  })
}

/** Needs `postgres`. Unless `isDurable`, it does not sync the disk, which makes tests quicker. */
export async function startPostgres({isDurable = false} = {}): Promise<Service> {
  const port = await freePort()
  const dir = mkdtempSync(join(tmpdir(), 'baton-postgres-'))
  await run('cp', ['-R', `${await emptyCluster()}/.`, dir])
  const options = postgresOptions(dir)
  return startService({
    port,
    dir,
    env: {
      DB_TYPE: 'postgresdb',
      DB_POSTGRESDB_HOST: LOOPBACK,
      DB_POSTGRESDB_PORT: `${port}`,
      DB_POSTGRESDB_DATABASE: 'postgres',
      DB_POSTGRESDB_USER: 'postgres',
    },
    launch: () =>
      spawn(
        program('postgres'),
        ['-D', dir, '-h', LOOPBACK, '-p', `${port}`, '-k', '', '-c', `fsync=${isDurable}`],
        options,
      ),
    readyLine: 'ready to accept connections',
    haltSignal: 'SIGINT',
  })
}

/** `initdb` takes longer than most tests, so what it makes is kept for each build of PostgreSQL, and copied. */
async function emptyCluster(): Promise<string> {
  const args = ['-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '-N']
  const recipe = JSON.stringify([program('postgres'), statSync(program('postgres')).mtimeMs, args])
  const kept = join(CACHE, `postgres-${createHash('sha256').update(recipe).digest('hex').slice(0, 16)}`)
  if (existsSync(kept)) return kept
  mkdirSync(CACHE, {recursive: true})
  // The user that runs `initdb` may have no way into the cache, and other test files may be making the same.
  const [made, draft] = [mkdtempSync(join(tmpdir(), 'baton-initdb-')), mkdtempSync(`${kept}-`)]
  try {
    await run(program('initdb'), ['-D', made, ...args], postgresOptions(made))
    await run('cp', ['-R', `${made}/.`, draft])
    await rename(draft, kept).catch((error) => existsSync(kept) || Promise.reject(error))
    return kept
  } finally {
    for (const folder of [made, draft]) rmSync(folder, {recursive: true, force: true})
  }
}

function postgresOptions(dir: string) {
  return {...ownerOf(dir), cwd: dir, env: {...process.env, LC_ALL: 'C'}}
}

/** Needs `pgbouncer`. It pools transactions, and hands out its few sessions in turn. */
export async function startPgBouncer(postgres: Service): Promise<Service> {
  const port = await freePort()
  const dir = mkdtempSync(join(tmpdir(), 'baton-pgbouncer-'))
  const settings = {
    listen_addr: LOOPBACK,
    listen_port: port,
    unix_socket_dir: '',
    auth_type: 'any',
    pool_mode: 'transaction',
    default_pool_size: 3,
    server_round_robin: 1,
  }
  const lines = Object.entries(settings).map(([name, value]) => `${name} = ${value}`)
  const database = `postgres = host=${LOOPBACK} port=${postgres.port} user=postgres`
  writeFileSync(join(dir, 'pgbouncer.ini'), ['[databases]', database, '[pgbouncer]', ...lines, ''].join('\n'))
  return startService({
    port,
    dir,
    env: {...postgres.env, DB_POSTGRESDB_PORT: `${port}`},
    launch: () => spawn(program('pgbouncer'), ['pgbouncer.ini'], {...ownerOf(dir), cwd: dir}),
    readyLine: 'process up',
    haltSignal: 'SIGKILL',
  })
}

/** PostgreSQL and PgBouncer refuse to run as root, so there the folder goes to another user. */
function ownerOf(dir: string) {
  if (process.getuid?.() !== 0) return undefined
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])))
  execFileSync('chown', ['-R', `${uid}:${gid}`, dir])
  return {uid, gid}
}

interface Recipe extends Pick<Service, 'port' | 'env'> {
  readonly dir: string
  readonly readyLine: string
  readonly haltSignal: NodeJS.Signals
  launch(): ChildProcess
}

async function startService({port, env, dir, readyLine, haltSignal, launch}: Recipe): Promise<Service> {
  let server: ChildProcess
  const start = () =>
    new Promise<void>((resolve, reject) => {
      let output = ''
      const read = (chunk: Buffer) => {
        output = output.slice(-2000) + chunk
        if (output.includes(readyLine)) resolve()
      }
      server = launch()
      server.stdout?.on('data', read)
      server.stderr?.on('data', read)
      server.on('error', reject).on('close', () => reject(new Error(`The server did not start:\n${output}`)))
    })
  const halt = async () => {
    if (server.kill(haltSignal)) await once(server, 'exit')
  }
  const remove = async () => {
    await halt()
    rmSync(dir, {recursive: true, force: true})
  }
  await start()
  return {port, env, start, halt, remove}
}

export interface Proxy {
  readonly port: number
  /** Goes half-open: every connection, old or new, stays up and carries nothing. */
  freeze(): void
  /** New connections work again. Frozen ones stay silent, as after a firewall has forgotten them. */
  thaw(): void
  /** New connections go to another port, and old ones stay where they are. */
  retarget(port: number): void
  close(): Promise<void>
}

/** A TCP proxy to a port on loopback. */
export async function startProxy(firstPort: number): Promise<Proxy> {
  let targetPort = firstPort
  const sockets = new Set<Socket>()
  let frozen = false
  const track = (socket: Socket) => {
    sockets.add(socket)
    return socket.on('error', () => {}).on('close', () => sockets.delete(socket))
  }
  const silenced = new WeakSet<Socket>()
  const forward = (from: Socket, to: Socket) => from.on('close', () => silenced.has(to) || to.end()).pipe(to)
  const server = createServer({noDelay: true}, (client) => {
    track(client)
    if (frozen) return
    const target = track(connect({port: targetPort, host: LOOPBACK, noDelay: true}))
    forward(client, target)
    forward(target, client)
  }).listen(0, LOOPBACK)
  await once(server, 'listening')
  return {
    port: (server.address() as AddressInfo).port,
    freeze() {
      frozen = true
      for (const socket of sockets) silenced.add(socket.unpipe())
    },
    retarget(port) {
      targetPort = port
    },
    thaw() {
      frozen = false
    },
    async close() {
      for (const socket of sockets) socket.destroy()
      await new Promise((resolve) => server.close(resolve))
    },
  }
}

/** Without a GPU process, or the pages of its own that each window would load, it starts in half the time. */
export async function startChromium() {
  const unused =
    'InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxAimPopup,WebUIOmniboxPopup,SpareRendererForSitePerProcess'
  const args = ['--disable-gpu', '--disable-software-rasterizer', `--disable-features=${unused}`]
  return (await import('playwright-core')).chromium.launch({executablePath: findProgram('chromium'), args})
}
