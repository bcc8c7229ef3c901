import {stringify} from 'csv-stringify/sync'
import type {Grid} from './grid.js'

const STARTS_FORMULA = /^(?:[+\-@\t\r＋－＠]|\s*[=＝])/
const SIGNED_NUMBER = /^[+-]\p{Sc}? ?[.,]?\d[\d.,' \u00a0\u202f]*(?:e[+-]?\d+|[%\p{Sc}])?$/iu
const PHONE_NUMBER = /^\+ ?\(?\d[\d ()./-]*(?:(?:x|ext\.?) ?\d+)?$/i
const LONE_SIGN = /^(?:-+|\+)$/
/** A spreadsheet may split at another delimiter than the file's, which would start a cell here. */
const FORMULA_AFTER_DELIMITER = /[,;\t] *[=+\-@]/

export function writeCsv(grid: Grid, delimiter: string): Buffer {
  const text = stringify(grid, {
    delimiter,
    eof: false,
    quoted_match: [/[\r\n]/, FORMULA_AFTER_DELIMITER],
    cast: {boolean: (value) => (value ? 'TRUE' : 'FALSE'), string: asText},
  })
  // Excel reads a file as UTF-8 only if it has the mark.
  return Buffer.from(`\ufeff${text}`)
}

/** csv-stringify's own `escape_formulas` would also mark negative numbers and phone numbers. */
export function asText(value: string): string {
  if (!STARTS_FORMULA.test(value)) return value
  return [SIGNED_NUMBER, PHONE_NUMBER, LONE_SIGN].some((harmless) => harmless.test(value)) ? value : `'${value}`
}
