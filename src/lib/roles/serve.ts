import {ensureKey} from '../config/home.js'
import type {Role, Settings} from '../config/settings.js'
import {deferred} from '../support/async.js'
import {createLogger} from '../support/log.js'
import {type Assembly, assemble} from './assembly.js'

export interface ServeOptions {
  /** For a worker. */
  readonly concurrency?: number
  /** For a main: a folder to import and publish. */
  readonly workflows?: string
  readonly onReady?: () => void
}

/** A role that has started. */
export interface Serving {
  /** Finishes what is in hand until `deadline` aborts, and then gives up the rest. */
  drain(deadline: AbortSignal): Promise<void>
}

/** Runs one role until it is told to stop, and then drains it. */
export async function serve(role: Role, settings: Settings, options: ServeOptions): Promise<void> {
  const log = createLogger(settings.log)
  const told = deferred()
  const deadline = new AbortController()
  const isChild = settings.hypervisor.childRole !== undefined
  process.on('SIGTERM', () => told.resolve())
  // Ctrl-C reaches a hypervisor's children too, but the primary decides their order. A second one ends the patience.
  if (!isChild) {
    process.once('SIGINT', () => {
      told.resolve()
      process.on('SIGINT', () => deadline.abort())
    })
  }
  const assembly = await assemble(settings, {role, log, encryptionKey: () => ensureKey(settings, 'encryptionKey')})
  try {
    assembly.transports.supervision?.onDrain(() => told.resolve())
    const serving = await start(role, assembly, options)
    assembly.transports.supervision?.announceReady()
    options.onReady?.()
    await told.promise
    log.info('Draining')
    const timer = setTimeout(() => deadline.abort(), settings.shutdownGraceMs)
    await serving.drain(deadline.signal).finally(() => clearTimeout(timer))
  } finally {
    await assembly.close()
  }
}

/** Each role loads only its own code. */
async function start(role: Role, assembly: Assembly, options: ServeOptions): Promise<Serving> {
  if (role === 'worker') return (await import('./worker.js')).startWorker(assembly, options)
  return (await import('./main.js')).startMain(role, assembly, options)
}
