/**
 * A map for what comes and goes with every execution. A plain `Map` that is added to and deleted from all the time leaves
 * a chain of old tables that still point at their values, so V8 promotes those to the old heap long after they were
 * deleted. Here the tables point only at slots, which deleting empties.
 */
export class Roster<Key, Value> {
  private readonly slots = new Map<Key, {value: Value | undefined}>()

  get size(): number {
    return this.slots.size
  }

  has(key: Key): boolean {
    return this.slots.has(key)
  }

  get(key: Key): Value | undefined {
    return this.slots.get(key)?.value
  }

  set(key: Key, value: Value): void {
    this.delete(key)
    this.slots.set(key, {value})
  }

  delete(key: Key): void {
    const slot = this.slots.get(key)
    if (!slot) return
    slot.value = undefined
    this.slots.delete(key)
  }

  clear(): void {
    for (const key of this.slots.keys()) this.delete(key)
  }

  keys(): IterableIterator<Key> {
    return this.slots.keys()
  }

  *values(): IterableIterator<Value> {
    for (const {value} of this.slots.values()) yield value as Value
  }

  *[Symbol.iterator](): IterableIterator<[Key, Value]> {
    for (const [key, {value}] of this.slots) yield [key, value as Value]
  }
}
