import {AsyncLocalStorage} from 'node:async_hooks'

export interface Luxon {
  readonly Settings: {defaultZone: unknown}
}

const current = new AsyncLocalStorage<{zone: unknown}>()
const adapted = new WeakSet<Luxon['Settings']>()

/** Luxon's default zone is this one in `work` and in all that it awaits, whichever calls run meanwhile. */
export function inTimeZone<T>(zone: string, luxon: Luxon | undefined, work: () => T): T {
  if (luxon) adapt(luxon)
  return current.run({zone}, work)
}

/** Luxon reads its one global default through this accessor, so that is made to ask whose call is running. */
function adapt({Settings}: Luxon): void {
  if (adapted.has(Settings)) return
  adapted.add(Settings)
  const {get, set} = Object.getOwnPropertyDescriptor(Settings, 'defaultZone') ?? {}
  Object.defineProperty(Settings, 'defaultZone', {
    get() {
      const call = current.getStore()
      if (call) set?.call(Settings, call.zone)
      return get?.call(Settings)
    },
    set(zone: unknown) {
      const call = current.getStore()
      if (call) call.zone = zone
      else set?.call(Settings, zone)
    },
  })
}
