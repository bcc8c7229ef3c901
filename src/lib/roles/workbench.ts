import type {Settings} from '../config/settings.js'
import type {NodeCatalogue} from '../engine/node-type.js'
import type {Sandbox} from '../expressions/sandbox.js'
import {createCatalogue} from '../nodes/catalogue.js'
import type {Packages} from '../nodes/packages.js'
import {createSandbox} from '../sandbox/pool.js'
import type {Database} from '../store/database.js'
import {createLogger} from '../support/log.js'
import {Resources} from '../support/resources.js'

/** What tests and replays run on. It has no store, queue, port or package host, so there is none that they could reach. */
export interface Workbench {
  readonly settings: Settings
  readonly catalogue: NodeCatalogue
  /** Its requests must come through `timed`. */
  readonly sandbox: Sandbox
  readonly resources: Resources
  /** An empty database in memory, for the caller to close. */
  openScratchDatabase(): Promise<Database>
  close(): Promise<void>
}

/** `packages` stands in for the installed ones. */
export function openWorkbench(settings: Settings, packages: Packages): Workbench {
  const log = createLogger({...settings.log, level: 'error'})
  const sandbox = createSandbox({...settings.nodes.sandbox, holdsClock: true}, log)
  const resources = new Resources()
  return {
    settings,
    sandbox,
    resources,
    // A node that production excludes can do no harm here.
    catalogue: createCatalogue({excluded: [], included: []}, packages),
    async openScratchDatabase() {
      const {IN_MEMORY, openDatabase} = await import('../store/open.js')
      return openDatabase({type: 'sqlite', file: IN_MEMORY, tablePrefix: '', synchronous: 'NORMAL'}, log)
    },
    async close() {
      await Promise.all([sandbox.close(), resources.close()])
    },
  }
}
