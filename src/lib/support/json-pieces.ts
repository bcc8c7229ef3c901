const PIECE_LENGTH = 2 ** 16

/**
 * The JSON of plain data in pieces, for a value whose whole text may be too long to hold. It is taken apart down to
 * `depth` levels, and what lies below is written at once.
 */
export function* jsonPieces(value: unknown, depth: number): Generator<string> {
  let piece = ''
  for (const token of tokensOf(value, depth)) {
    piece += token
    if (piece.length < PIECE_LENGTH) continue
    yield piece
    piece = ''
  }
  if (piece) yield piece
}

function* tokensOf(value: unknown, depth: number): Generator<string> {
  if (depth === 0 || typeof value !== 'object' || value === null) return yield JSON.stringify(value) ?? 'null'
  const isList = Array.isArray(value)
  let separator = ''
  yield isList ? '[' : '{'
  for (const [key, inner] of isList ? value.entries() : Object.entries(value)) {
    if (inner === undefined && !isList) continue
    yield isList ? separator : `${separator}${JSON.stringify(key)}:`
    yield* tokensOf(inner, depth - 1)
    separator = ','
  }
  yield isList ? ']' : '}'
}
