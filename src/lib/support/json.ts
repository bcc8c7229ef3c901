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

/** `{...fields, ...more}` for hot paths: on Node 20, each key added to the result of a spread costs microseconds. */
export function copyFields<T extends object>(fields: T, more?: Partial<T>): T {
  // Assigning would take this key for the prototype.
  const needsSpread = Object.hasOwn(fields, '__proto__') || (more && Object.hasOwn(more, '__proto__'))
  return needsSpread ? {...fields, ...more} : Object.assign({}, fields, more)
}

/** Goes no deeper than `limit`, so any value is safe to ask about. */
export function isDeeperThan(value: Json | undefined, limit: number): boolean {
  if (typeof value !== 'object' || value === null) return false
  if (limit === 0) return true
  if (Array.isArray(value)) return value.some((each) => isDeeperThan(each, limit - 1))
  for (const key in value) if (isDeeperThan(value[key], limit - 1)) return true
  return false
}
