import {randomUUID} from 'node:crypto'
import {mkdtemp, rm} from 'node:fs/promises'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import type {Settings} from '../config/settings.js'
import {IN_MEMORY} from '../store/open.js'

/** The settings of a process that talks to no other, whatever the instance's mode is. */
export function alone(settings: Settings): Settings {
  return {
    ...settings,
    executions: {...settings.executions, mode: 'regular'},
    transports: {...settings.transports, explicit: {}},
    hypervisor: {},
  }
}

/** For a command or a program, which reports what happens itself: of the default log, only the errors are left. */
export function quiet(settings: Settings): Settings {
  return settings.log.level === 'info' ? {...settings, log: {...settings.log, level: 'error'}} : settings
}

/** Settings with a store of their own, in memory and in a new folder, which `remove` deletes. */
export async function throwaway(given: Settings): Promise<{settings: Settings; remove(): Promise<void>}> {
  const home = await mkdtemp(join(tmpdir(), 'baton-'))
  const database = {type: 'sqlite', file: IN_MEMORY, tablePrefix: '', synchronous: 'NORMAL'} as const
  return {
    settings: {...alone(given), home, database, encryptionKey: given.encryptionKey ?? randomUUID()},
    remove: () => rm(home, {recursive: true, force: true}),
  }
}
