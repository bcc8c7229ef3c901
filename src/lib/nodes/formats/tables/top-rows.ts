/** How many rows from the top of a table are looked at, to tell its layout. */
export const TOP_ROWS = 50

type Row = readonly unknown[]

export function isBlank(cell: unknown): boolean {
  return typeof cell === 'string' ? cell.trim() === '' : cell === undefined || cell === null
}

/**
 * Whether the first row looks like a title: it names no more than half of the columns in use beneath it, or it leaves
 * one out and the next row is all words. One unnamed column on the left is no sign of that: it is how row labels are saved.
 */
export function startsWithTitle([first = [], ...below]: readonly Row[]): boolean {
  const named = filledColumns(first)
  const used = usedColumns(below)
  const unnamed = used.filter((column) => isBlank(first[column]))
  const isRowLabels = unnamed.length === 1 && Math.max(...unnamed) < (named[0] ?? 0)
  const hasHeaderBelow = used.every((column) => isWord(below[0]?.[column]))
  return unnamed.length > 0 && (unnamed.length >= named.length || hasHeaderBelow) && !isRowLabels
}

/** Those that the first row fills, or half of the rows do. A stray note beside a table makes no column. */
function usedColumns(rows: readonly Row[]): number[] {
  const columns = [...new Set(rows.flatMap(filledColumns))]
  const isMostlyFilled = (column: number): boolean =>
    rows.filter((row) => !isBlank(row[column])).length >= rows.length / 2
  return columns.filter((column) => !isBlank(rows[0]?.[column]) || isMostlyFilled(column))
}

function isWord(cell: unknown): boolean {
  return typeof cell === 'string' && /^\s*\p{L}/u.test(cell)
}

function filledColumns(row: Row): number[] {
  return row.flatMap((cell, column) => (isBlank(cell) ? [] : column))
}
