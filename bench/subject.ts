import {resolve} from 'node:path'
import {call, Instance, until} from '../test/helpers/instance.js'
import {freePort, startPostgres, startRedis} from '../test/helpers/services.js'

export const TOPOLOGIES = ['regular', 'hypervisor', 'redis'] as const
export type Topology = (typeof TOPOLOGIES)[number]

export interface Setup {
  readonly topology: Topology
  /** An n8n executable to measure instead of baton. */
  readonly n8n?: string
  readonly prunes?: boolean
  /** A folder in which n8n's two packages of nodes are installed. */
  readonly packages?: string
  /** Further settings. */
  readonly env?: Record<string, string>
}

/** What is measured: a product in a topology, on loopback. */
export interface Subject {
  readonly instance: Instance
  /** Starts its processes, again after a halt. */
  start(): Promise<void>
}

/** n8n is measured at its fastest, which is not its default, and with nothing to report to its makers. */
const N8N_SETTINGS = {
  N8N_EXPRESSION_ENGINE: 'legacy',
  N8N_DIAGNOSTICS_ENABLED: 'false',
  N8N_VERSION_NOTIFICATIONS_ENABLED: 'false',
  N8N_TEMPLATES_ENABLED: 'false',
  N8N_SECURE_COOKIE: 'false',
  N8N_WORKER_SERVER_ADDRESS: '127.0.0.1',
}

export async function withSubject<T>(
  {topology, n8n, prunes, packages, env}: Setup,
  work: (subject: Subject) => Promise<T>,
): Promise<T> {
  const services = topology === 'redis' ? await Promise.all([startPostgres({isDurable: true}), startRedis()]) : []
  const instance = await Instance.create({
    ...Object.assign({}, ...services.map(({env}) => env), n8n && N8N_SETTINGS),
    EXECUTIONS_MODE: topology === 'redis' ? 'queue' : 'regular',
    EXECUTIONS_DATA_PRUNE: `${Boolean(prunes)}`,
    N8N_ENCRYPTION_KEY: 'benchmark',
    ...(packages && {BATON_PACKAGES: resolve(packages)}),
    ...env,
  })
  if (n8n) instance.program = [n8n]
  const launch = async (role: string): Promise<unknown> =>
    instance.launch([role], {N8N_RUNNERS_BROKER_PORT: `${await freePort()}`})
  const start = async (): Promise<void> => {
    await launch(topology === 'hypervisor' ? topology : 'start')
    if (topology === 'redis') await Promise.all([launch('worker'), launch('worker')])
  }
  const halt = (): void => void instance.halt()
  process.on('exit', halt)
  try {
    await start()
    if (n8n) instance.apiKey = await n8nApiKey(instance.url)
    return await work({instance, start})
  } finally {
    process.off('exit', halt)
    await instance.remove()
    await Promise.all(services.map((service) => service.remove()))
  }
}

/** n8n gives a key only to a user who has signed in. */
async function n8nApiKey(url: string): Promise<string> {
  const json = {email: 'owner@example.com', firstName: 'Instance', lastName: 'Owner', password: 'Benchmark-1'}
  const signUp = async (): Promise<string | undefined> =>
    (await call(`${url}/rest/owner/setup`, {json})).headers.get('set-cookie')?.split(';')[0]
  const headers = {cookie: await until(signUp)}
  const scopes = (await call(`${url}/rest/api-keys/scopes`, {method: 'GET', headers})).body.data
  const key = await call(`${url}/rest/api-keys`, {headers, json: {label: 'benchmark', expiresAt: null, scopes}})
  return key.body.data.rawApiKey
}
