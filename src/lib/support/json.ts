export type Json = null | boolean | number | string | Json[] | JsonObject

/** A key may hold `undefined`, which serializing drops. */
export interface JsonObject {
  [key: string]: Json | undefined
}

/** For an object that is copied field by field: one that is added to `T` and forgotten there becomes a type error. */
export type EveryField<T> = T & Record<keyof T, unknown>

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** Assigns a key that a user chose. Plain assignment would take `__proto__` for the object's prototype. */
export function setOwn<T>(object: Record<string, T>, key: string, value: T): void {
  if (key !== '__proto__') object[key] = value
  else Object.defineProperty(object, key, {value, enumerable: true, writable: true, configurable: true})
}

/** `{...fields, ...more}` for hot paths: on Node 20, each key added to the result of a spread costs microseconds. */
export function copyFields<T extends object>(fields: T, more?: Partial<T>): T {
  return isAssignable(fields) && isAssignable(more) ? Object.assign({}, fields, more) : {...fields, ...more}
}

/** Assigning would take a key `__proto__` for the prototype. */
function isAssignable(fields: object | undefined): boolean {
  return !fields || !Object.hasOwn(fields, '__proto__')
}

/** A deep copy of plain JSON, in a fraction of the time that `structuredClone` takes. */
export function copyJson<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) return value.map(copyJson) as T
  const copy: Record<string, unknown> = {}
  for (const key of Object.keys(value)) setOwn(copy, key, copyJson(value[key as keyof T]))
  return copy as T
}

/** Goes no deeper than `limit`, so any value is safe to ask about. */
export function isDeeperThan(value: Json | undefined, limit: number): boolean {
  if (typeof value !== 'object' || value === null) return false
  if (limit === 0) return true
  if (Array.isArray(value)) return value.some((each) => isDeeperThan(each, limit - 1))
  for (const key in value) if (isDeeperThan(value[key], limit - 1)) return true
  return false
}

/** Gives `undefined` for text that is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Every string within a value, at any depth. Keys are not among them. */
export function stringsIn(value: Json | undefined): string[] {
  if (typeof value === 'string') return [value]
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : []
}

/** A copy in which every object has its keys in order, so that equal values give the same JSON. */
export function withSortedKeys<T>(value: T): T {
  if (Array.isArray(value)) return value.map(withSortedKeys) as T
  if (!isJsonObject(value)) return value
  const keys = Object.keys(value).sort()
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key])])) as T
}
