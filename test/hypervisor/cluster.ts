import {spawn, spawnSync} from 'node:child_process'
import {once} from 'node:events'
import {mkdtempSync, rmSync, writeFileSync} from 'node:fs'
import {type Agent, get} from 'node:http'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {json} from 'node:stream/consumers'
import {fileURLToPath} from 'node:url'
import {expect, onTestFinished} from 'vitest'
import type {ChildInfo, ClusterInfo} from '../../src/lib/transport/supervision.js'
import {freePort} from '../helpers/services.js'

const PRIMARY = fileURLToPath(new URL('fixtures/primary.js', import.meta.url))

/** A real primary over stand-in children. */
export async function launchCluster(options: object = {}, env: Record<string, string> = {}, bootExitCode?: number) {
  const cwd = mkdtempSync(join(tmpdir(), 'baton-cluster-'))
  const failBoots = (code: number) => writeFileSync(join(cwd, 'boot-exit-code'), `${code}`)
  if (bootExitCode) failBoots(bootExitCode)
  const port = Number(env.N8N_PORT ?? (await freePort()))
  const primary = spawn(process.execPath, [PRIMARY, JSON.stringify(options)], {
    cwd,
    env: {N8N_PORT: `${port}`, ...env},
    stdio: ['ignore', 'ignore', 'pipe'],
    detached: true,
  })
  let log = ''
  primary.stderr.on('data', (chunk) => {
    log += chunk
  })
  const exitCode = once(primary, 'close').then(([code]) => code)
  onTestFinished(async () => {
    primary.kill('SIGKILL')
    await exitCode
    rmSync(cwd, {recursive: true})
  })
  const call = <T = Record<string, unknown>>(path: string, at = port, agent: Agent | false = false) =>
    new Promise<T>((resolve, reject) => {
      get({host: '127.0.0.1', port: at, path, agent}, (response) => resolve(json(response) as Promise<T>)).on(
        'error',
        reject,
      )
    })
  const children = async () => (await call<ClusterInfo>('/info')).children
  const child = async (wanted: (child: ChildInfo) => unknown) => {
    await expect.poll(async () => (await children()).some(wanted)).toBe(true)
    return (await children()).find(wanted) as ChildInfo
  }
  const logs = (text: string) => expect.poll(() => log).toContain(text)
  return {primary, port, exitCode, call, children, child, failBoots, logs, log: () => log}
}

export async function startCluster(options?: object, env?: Record<string, string>) {
  const cluster = await launchCluster(options, env)
  await cluster.logs('cluster is up')
  return cluster
}

/** An orphan that has died may stay a zombie until something reaps it. */
export function isRunning(pid: number) {
  return /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', `${pid}`], {encoding: 'utf8'}).stdout)
}
