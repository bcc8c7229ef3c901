import type {Settings} from '../config/settings.js'
import type {Packages} from '../nodes/packages.js'
import type {Logger} from '../support/log.js'
import {RetriedLoad} from './retried-load.js'

/** Loads nothing, not even the adapter, until a type is asked for that baton does not have itself. */
export function packagesOnDemand(settings: Settings, log: Logger): Packages {
  let opening: RetriedLoad<Packages> | undefined
  const open = (): Promise<Packages> => {
    opening ??= new RetriedLoad(async () => new (await import('./hosted-packages.js')).HostedPackages(settings, log))
    return opening.get()
  }
  return {
    node: (type) =>
      open().then(
        (packages) => packages.node(type),
        ({message}: Error) => ({absence: message}),
      ),
    credential: async (type) => (await open()).credential(type),
    credentialTypes: async () => (await open()).credentialTypes(),
    memory: async (node) => (await open()).memory(node),
    close: async () => (await opening?.latest().catch(() => undefined))?.close(),
  }
}
