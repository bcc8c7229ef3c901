import type {Copy} from './other-nodes.js'

/** A deep copy of JSON that costs only as much as is read of it. The original must not change meanwhile. */
export const lazyCopy: Copy = (value) =>
  typeof value === 'object' && value !== null
    ? (new Proxy(Array.isArray(value) ? [] : {}, new LazyCopy(value)) as typeof value)
    : value

/** Its target stays empty for as long as it is only read, key by key. */
class LazyCopy implements ProxyHandler<object> {
  private readonly parts = new Map<PropertyKey, unknown>()
  private isFilled = false

  constructor(private readonly original: object) {}

  get(target: object, key: PropertyKey): unknown {
    return !this.isFilled && Object.hasOwn(this.original, key) ? this.part(key) : Reflect.get(target, key)
  }

  has(target: object, key: PropertyKey): boolean {
    return Reflect.has(this.isFilled ? target : this.original, key)
  }

  set(target: object, key: PropertyKey, value: unknown): boolean {
    return Reflect.set(this.filled(target), key, value)
  }

  ownKeys(target: object): (string | symbol)[] {
    return Reflect.ownKeys(this.filled(target))
  }

  getOwnPropertyDescriptor(target: object, key: PropertyKey): PropertyDescriptor | undefined {
    return Reflect.getOwnPropertyDescriptor(this.filled(target), key)
  }

  defineProperty(target: object, key: PropertyKey, descriptor: PropertyDescriptor): boolean {
    return Reflect.defineProperty(this.filled(target), key, descriptor)
  }

  deleteProperty(target: object, key: PropertyKey): boolean {
    return Reflect.deleteProperty(this.filled(target), key)
  }

  preventExtensions(target: object): boolean {
    return Reflect.preventExtensions(this.filled(target))
  }

  private part(key: PropertyKey): unknown {
    const part: unknown = Reflect.get(this.original, key)
    if (typeof part !== 'object') return part
    if (!this.parts.has(key)) this.parts.set(key, lazyCopy(part))
    return this.parts.get(key)
  }

  private filled(target: object): object {
    if (this.isFilled) return target
    this.isFilled = true
    for (const key of Object.keys(this.original))
      Object.defineProperty(target, key, {value: this.part(key), enumerable: true, writable: true, configurable: true})
    return target
  }
}
