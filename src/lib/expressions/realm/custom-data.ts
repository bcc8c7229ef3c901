import {ExpressionError} from '../errors.js'

const MAX_ENTRIES = 10
const MAX_KEY_LENGTH = 50
const MAX_VALUE_LENGTH = 512

/** `$execution.customData`, with n8n's limits. It writes to `entries`. */
export function customDataApi(entries: Record<string, string>): object {
  const set = (key: unknown, value: unknown): void => {
    if (typeof key !== 'string' || !/^\w+$/.test(key)) {
      throw new ExpressionError(`Custom data key can only contain letters, numbers, and underscores (key "${key}")`)
    }
    if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'bigint') {
      throw new ExpressionError(`Custom data values must be a string (key "${key}")`)
    }
    const name = key.slice(0, MAX_KEY_LENGTH)
    if (Object.hasOwn(entries, name) || Object.keys(entries).length < MAX_ENTRIES) {
      entries[name] = String(value).slice(0, MAX_VALUE_LENGTH)
    }
  }
  return {
    set,
    setAll(values: object): void {
      for (const [key, value] of Object.entries(values)) set(key, value)
    },
    get: (key: string) => (Object.hasOwn(entries, key) ? entries[key] : undefined),
    getAll: () => ({...entries}),
  }
}
