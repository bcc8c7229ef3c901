import type {Copy} from '../../expressions/realm/other-nodes.js'

/**
 * Gives views that show changes to the data but keep their own changes to themselves. In n8n, what Code writes through
 * `items` shows in `$input`, while what it writes through `$input` does not show in `items`.
 */
export function createOverlay(): Copy {
  const views = new WeakMap<object, object>()
  const view = <T>(base: T): T => {
    if (typeof base !== 'object' || base === null) return base
    if (!views.has(base)) views.set(base, new Proxy(base, handlerFor(base)))
    return views.get(base) as T
  }
  const handlerFor = (base: object): ProxyHandler<object> => {
    let own: object | undefined
    const written = (): object =>
      (own ??= Array.isArray(base)
        ? base.map(view)
        : Object.fromEntries(Object.entries(base).map(([key, value]) => [key, view(value)])))
    return {
      get: (_base, key) => (own ? Reflect.get(own, key) : view(Reflect.get(base, key))),
      has: (_base, key) => Reflect.has(own ?? base, key),
      ownKeys: () => Reflect.ownKeys(own ?? base),
      getOwnPropertyDescriptor: (_base, key) => Reflect.getOwnPropertyDescriptor(own ?? base, key),
      set: (_base, key, value) => Reflect.set(written(), key, value),
      deleteProperty: (_base, key) => Reflect.deleteProperty(written(), key),
    }
  }
  return view
}
