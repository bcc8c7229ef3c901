export type Json = null | boolean | number | string | Json[] | JsonObject

/** A key may hold `undefined`, which serializing drops. */
export interface JsonObject {
  [key: string]: Json | undefined
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** Assigns a key that a user chose. Plain assignment would take `__proto__` for the object's prototype. */
export function setOwn<T>(object: Record<string, T>, key: string, value: T): void {
  if (key !== '__proto__') object[key] = value
  else Object.defineProperty(object, key, {value, enumerable: true, writable: true, configurable: true})
}

/** Goes no deeper than `limit`, so any value is safe to ask about. */
export function isDeeperThan(value: Json | undefined, limit: number): boolean {
  if (typeof value !== 'object' || value === null) return false
  return (
    limit === 0 || (Array.isArray(value) ? value : Object.values(value)).some((each) => isDeeperThan(each, limit - 1))
  )
}
