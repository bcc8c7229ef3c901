import type {Settings} from '../config/settings.js'
import type {Packages} from '../nodes/packages.js'
import type {Logger} from '../support/log.js'

/** Loads nothing, not even the adapter, until a type is asked for that baton does not have itself. */
export function packagesOnDemand(settings: Settings, log: Logger): Packages {
  let opened: Promise<Packages> | undefined
  const open = (): Promise<Packages> =>
    (opened ??= import('./hosted-packages.js').then(({HostedPackages}) => new HostedPackages(settings, log)))
  return {
    node: (type) =>
      open().then(
        (packages) => packages.node(type),
        ({message}: Error) => ({absence: message}),
      ),
    credential: async (type) => (await open()).credential(type),
    close: async () => (await opened?.catch(() => undefined))?.close(),
  }
}
