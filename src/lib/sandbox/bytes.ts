// Both ends of a host call use this, so it needs nothing of Node's. A buffer travels as `{$bytes: base64}`.

type Convert = (value: object) => unknown

/** Copies data, but for the objects that `convert` has a replacement for. */
function mapObjects(value: unknown, convert: Convert): unknown {
  if (typeof value !== 'object' || value === null) return value
  const replacement = convert(value)
  if (replacement !== undefined) return replacement
  if (Array.isArray(value)) return value.map((inner) => mapObjects(inner, convert))
  if ('toJSON' in value) return value
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, mapObjects(inner, convert)]))
}

export function packBytes(value: unknown, Bytes: BufferConstructor): unknown {
  return mapObjects(value, (object) =>
    ArrayBuffer.isView(object) ? {$bytes: Bytes.from(object as Uint8Array).toString('base64')} : undefined,
  )
}

export function unpackBytes(value: unknown, Bytes: BufferConstructor): unknown {
  return mapObjects(value, (object) =>
    '$bytes' in object && typeof object.$bytes === 'string' ? Bytes.from(object.$bytes, 'base64') : undefined,
  )
}
