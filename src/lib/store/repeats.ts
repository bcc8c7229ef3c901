import {isJsonObject, setOwn} from '../support/json.js'
import type {Item} from '../workflow/items.js'

type Key = string | number
type Container = Record<Key, unknown>

/** Names a part of an item that is left out, because the item that its node put out before it has the same there. */
export type Repeat = [output: number, place: number, ...path: Key[]]

/** In characters of JSON, roughly. A smaller value is about as short as the note that it repeats. */
const LARGE = 256

/** False for most items, which hold a few short values of their own. It is far quicker than `withoutRepeats`. */
export function mayRepeat({json, binary, error, pairedItem}: Item, before: Item): boolean {
  if (binary || error || Array.isArray(pairedItem) || json === before.json || !isJsonObject(json)) return true
  for (const key in json) if (mayBeLarge(json[key])) return true
  return false
}

/** Gives the item, or a copy with `null` for each large part that it shares with `before`, whose paths go to `note`. */
export function withoutRepeats(item: Item, before: Item, note: (path: Key[]) => void): Item {
  return stripWithin(item, before, [], note) as Item
}

/** Secrets are masked in place in such an item, so what it shares may have changed since an earlier save. */
export function reportsError(item: Item | undefined): boolean {
  return Boolean(item?.error || item?.json?.error)
}

/** Changes the items in place. `before` is the last item of the node's earlier runs. */
export function restoreRepeats(
  outputs: readonly (Item[] | null)[],
  repeats: readonly Repeat[],
  before: Item | undefined,
): void {
  for (const [output, place, ...path] of repeats) {
    const items = outputs[output] as Item[]
    let to = items[place] as unknown as Container
    let from = (place ? items[place - 1] : (lastItemOf(outputs.slice(0, output)) ?? before)) as unknown as Container
    const last = path.pop() as Key
    for (const key of path) [to, from] = [to[key] as Container, from[key] as Container]
    setOwn(to, `${last}`, from[last])
  }
}

export function lastItemOf(outputs: readonly (Item[] | null)[] | undefined): Item | undefined {
  return outputs?.findLast((items) => items?.length)?.at(-1)
}

function stripWithin(value: unknown, before: unknown, path: Key[], note: (path: Key[]) => void): unknown {
  if (!isData(value) || !isData(before) || Array.isArray(value) !== Array.isArray(before)) return value
  let copy: Container | undefined
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const part = value[key]
    if (!mayBeLarge(part) || !Object.hasOwn(before, key)) continue
    path.push(key)
    const isSame = part === before[key]
    const isRepeat = isSame && roomLeft(part, LARGE) <= 0
    if (isRepeat) note(path)
    const kept = isRepeat ? null : isSame ? part : stripWithin(part, before[key], path, note)
    path.pop()
    if (kept === part) continue
    copy ??= (Array.isArray(value) ? [...value] : {...value}) as Container
    setOwn(copy, `${key}`, kept)
  }
  return copy ?? value
}

function mayBeLarge(value: unknown): boolean {
  return typeof value === 'string' ? value.length >= LARGE : typeof value === 'object'
}

/** Whether it is stored key by key, unlike a date, say. */
function isData(value: unknown): value is Container {
  return typeof value === 'object' && value !== null && !('toJSON' in value)
}

/** What is left of `room` after the value. It stops counting once nothing is. */
function roomLeft(value: unknown, room: number): number {
  if (!isData(value)) return room - (typeof value === 'string' ? value.length : 4)
  let left = room
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    if (left <= 0) break
    left = roomLeft(value[key], left - `${key}`.length - 4)
  }
  return left
}
