import {readdirSync, readFileSync, statSync, writeFileSync} from 'node:fs'
import {globSync} from 'tinyglobby'
import type {Instance} from '../test/helpers/instance.js'
import {withDatabase} from './database.js'

const MB = 2 ** 20

/** A process may end while it is being read. */
function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1')
  } catch {
    return ''
  }
}

const field = (pid: number, file: string, name: string): number =>
  Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(read(pid, file))?.[1] ?? 0)
const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0)

export const mean = (numbers: number[]): number => sum(numbers) / numbers.length

/** The instance's processes and all that they have started. */
function pidsOf({processes}: Instance): number[] {
  const all = readdirSync('/proc').map(Number).filter(Boolean)
  const parents = new Map(all.map((pid) => [pid, field(pid, 'status', 'PPid')]))
  const tree = processes.filter(({isAlive}) => isAlive).map(({pid}) => pid)
  for (const parent of tree) tree.push(...all.filter((pid) => parents.get(pid) === parent))
  return tree
}

/** Proportional set size, which counts a shared page once. */
export function memoryMb(instance: Instance): number {
  return sum(pidsOf(instance).map((pid) => field(pid, 'smaps_rollup', 'Pss'))) / 1024
}

/** To files and sockets alike. Only main threads count, as another copies SQLite's log whenever that happens to be full. */
export function writtenMb(instance: Instance): number {
  return sum(pidsOf(instance).map((pid) => field(pid, `task/${pid}/io`, 'wchar'))) / MB
}

export async function databaseMb(instance: Instance): Promise<number> {
  const {home, env} = instance
  if (env.DB_TYPE !== 'postgresdb') {
    return sum(globSync('baton.sqlite*', {cwd: home, absolute: true}).map((file) => statSync(file).size)) / MB
  }
  const [{size} = {}] = await withDatabase(instance, (sql) =>
    sql('SELECT pg_database_size(current_database()) AS size'),
  )
  return Number(size) / MB
}

/** The most that any one process's resident memory rises during `work`. One that starts meanwhile rises from nothing. */
export async function greatestRiseMb(instance: Instance, work: () => Promise<void>): Promise<number> {
  const before = new Map<number, number>()
  for (const pid of pidsOf(instance)) {
    // Resets the high-water mark.
    writeFileSync(`/proc/${pid}/clear_refs`, '5')
    before.set(pid, field(pid, 'status', 'VmRSS'))
  }
  await work()
  const after = pidsOf(instance)
  if ([...before.keys()].some((pid) => !after.includes(pid))) throw new Error('A process ended during the measurement.')
  return Math.max(...after.map((pid) => field(pid, 'status', 'VmHWM') - (before.get(pid) ?? 0))) / 1024
}
