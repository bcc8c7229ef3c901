// Workflows are written for the Node that n8n runs on, which has `groupBy`. Node 20 does not.

type KeyOf = (value: unknown, index: number) => unknown

function groupInMap(values: Iterable<unknown>, keyOf: KeyOf): Map<unknown, unknown[]> {
  const groups = new Map<unknown, unknown[]>()
  for (const [index, value] of [...values].entries()) {
    const key = keyOf(value, index)
    if (!groups.get(key)?.push(value)) groups.set(key, [value])
  }
  return groups
}

function groupInObject(values: Iterable<unknown>, keyOf: KeyOf): object {
  const groups = groupInMap(values, (value, index) => String(keyOf(value, index)))
  return Object.setPrototypeOf(Object.fromEntries(groups), null)
}

for (const [owner, value] of [
  [Object, groupInObject],
  [Map, groupInMap],
] as const) {
  if (!('groupBy' in owner)) Object.defineProperty(owner, 'groupBy', {value, writable: true, configurable: true})
}
