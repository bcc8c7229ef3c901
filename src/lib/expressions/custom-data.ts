import {setOwn} from '../support/json.js'
import {ExpressionError} from './errors.js'

const MAX_ENTRIES = 10
const MAX_KEY_LENGTH = 50
const MAX_VALUE_LENGTH = 512

/** Writes one entry of an execution's custom data, within n8n's limits. */
export function setCustomData(entries: Record<string, string>, key: string, value: unknown): void {
  if (typeof value !== 'string' && typeof value !== 'number') {
    throw new ExpressionError(`Custom data values must be a string (key "${key}")`)
  }
  if (/\W/.test(key)) {
    throw new ExpressionError(`Custom data key can only contain letters, numbers, and underscores (key "${key}")`)
  }
  const name = key.slice(0, MAX_KEY_LENGTH)
  if (Object.hasOwn(entries, name) || Object.keys(entries).length < MAX_ENTRIES) {
    setOwn(entries, name, String(value).slice(0, MAX_VALUE_LENGTH))
  }
}

/** `$execution.customData` */
export function customDataApi(entries: Record<string, string>): object {
  return {
    set: (key: string, value: unknown) => setCustomData(entries, String(key), value),
    setAll(values: object): void {
      for (const [key, value] of Object.entries(values)) setCustomData(entries, key, value)
    },
    get: (key: string) => (Object.hasOwn(entries, key) ? entries[key] : undefined),
    getAll: () => ({...entries}),
  }
}
