import {realmBridge} from '../../expressions/realm/bridge.js'
import {jmespath, luxon} from '../../expressions/realm/libraries.js'
import {webGlobals} from './code-globals.js'

/** Freezes all that workflow JavaScript can reach in this realm, so that no execution leaves anything for the next. */
export function hardenRealm(): void {
  // Libraries extend built-in classes as they load, which they could not do afterwards.
  jmespath()
  webGlobals()
  const zones = sharedZones()
  // `RegExp.$1` and its family would show the last execution's text.
  for (const key of Object.getOwnPropertyNames(RegExp)) {
    if (Object.getOwnPropertyDescriptor(RegExp, key)?.get) Reflect.deleteProperty(RegExp, key)
  }
  for (const name of ['SharedArrayBuffer', 'Atomics', 'WebAssembly', 'FinalizationRegistry', 'console']) {
    Reflect.deleteProperty(globalThis, name)
  }
  allowOverrides(Object.prototype, Object.getOwnPropertyNames(Object.prototype))
  for (const {prototype} of [Error, TypeError, RangeError, SyntaxError, ReferenceError, URIError, EvalError]) {
    allowOverrides(prototype, ['name', 'message', 'constructor', 'toString'])
  }
  deepFreeze([globalThis, ...zones, ...unnamedIntrinsics(), ...realmBridge.loaded()])
}

/** Luxon hands the same zone objects to every date. Gives the fixed ones, and freezes the others as they are made. */
function sharedZones(): object[] {
  const {IANAZone, FixedOffsetZone, SystemZone} = luxon()
  const {create} = IANAZone
  IANAZone.create = (name) => Object.freeze(create(name))
  return [FixedOffsetZone.utcInstance, SystemZone.instance]
}

/** An inherited property that is frozen cannot be assigned to, so `counts['constructor'] = 1` needs a setter. */
function allowOverrides(prototype: object, keys: readonly string[]): void {
  for (const key of keys) {
    const descriptor = Object.getOwnPropertyDescriptor(prototype, key)
    if (!descriptor || !('value' in descriptor)) continue
    const {value} = descriptor
    Object.defineProperty(prototype, key, {
      get: Object.assign(() => value, {value}),
      set(this: object, own: unknown) {
        Object.defineProperty(this, key, {value: own, writable: true, enumerable: true, configurable: true})
      },
    })
  }
}

/** Objects whose prototypes no global leads to. */
function unnamedIntrinsics(): unknown[] {
  const iterables = [[], '', new Map(), new Set(), new Intl.Segmenter().segment('')]
  const modern = (globalThis as {Iterator?: {from(source: object): {drop(count: number): object}}}).Iterator?.from({
    next() {},
  })
  return [
    ...iterables,
    ...iterables.map((iterable) => iterable[Symbol.iterator]()),
    ''.matchAll(/ /g),
    function* () {},
    async () => {},
    async function* () {},
    modern,
    modern?.drop(0),
  ]
}

function deepFreeze(roots: readonly unknown[]): void {
  const reached = new Set(roots)
  for (const value of reached) {
    if (Object(value) !== value) continue
    reached.add(Object.getPrototypeOf(Object.freeze(value)))
    for (const key of Reflect.ownKeys(value as object)) {
      const descriptor = Object.getOwnPropertyDescriptor(value, key) as PropertyDescriptor
      reached.add(descriptor.value).add(descriptor.get).add(descriptor.set)
    }
    if (value instanceof Map && value !== Map.prototype) for (const entry of value.values()) reached.add(entry)
  }
}
