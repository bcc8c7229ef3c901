import {createHash} from 'node:crypto'

/** Stands for JSON values in a key or a comparison. Some are stored, so the recipe must not change. */
export function digestOf(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('base64url')
}
