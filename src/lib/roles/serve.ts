import type {Role, Settings} from '../config/settings.js'
import {unreadVariableWarnings} from '../config/unread.js'
import {deferred} from '../support/async.js'
import {createInstance} from './instance.js'

export interface ServeOptions {
  /** For a worker. */
  readonly concurrency?: number
  /** For a main: a folder to import and publish. */
  readonly workflows?: string
  readonly onReady?: () => void
}

/** Runs a main, a webhook process or a worker until it is told to stop, and then drains it. */
export async function serve(role: Role, settings: Settings, options: ServeOptions): Promise<void> {
  const told = deferred()
  const hurry = new AbortController()
  process.on('SIGTERM', () => told.resolve())
  // Ctrl-C reaches a hypervisor's children too, but the primary decides their order. A second one ends the patience.
  if (settings.hypervisor.childRole === undefined) {
    process.once('SIGINT', () => {
      told.resolve()
      process.on('SIGINT', () => hurry.abort())
    })
  }
  const instance = await createInstance({
    settings,
    role,
    concurrency: role === 'worker' ? options.concurrency : undefined,
  })
  const {log, transports} = instance.core
  try {
    transports.supervision?.onDrain(() => told.resolve())
    // The primary has warned for all of its children.
    if (!transports.supervision) for (const line of await unreadVariableWarnings(settings.variables)) log.warn(line)
    const folder = role === 'main' && options.workflows
    const examples = folder ? await (await import('./boot-workflows.js')).deployAtBoot(folder, instance) : []
    await instance.listen()
    await instance.start()
    for (const example of examples) log.info(`Try: ${example}`)
    transports.supervision?.announceReady()
    options.onReady?.()
    await told.promise
    log.info('Draining')
  } finally {
    await instance.close(hurry.signal)
  }
}
