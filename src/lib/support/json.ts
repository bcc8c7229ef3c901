export type Json = null | boolean | number | string | Json[] | JsonObject

/** A key may hold `undefined`, which serializing drops. */
export interface JsonObject {
  [key: string]: Json | undefined
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}
