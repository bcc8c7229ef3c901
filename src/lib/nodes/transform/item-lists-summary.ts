import type {JsonObject} from '../../support/json.js'
import {CONVERT} from '../shared/convert.js'
import {type Field, type Group, plainName, type SummaryStyle} from './summarize.js'

/** How a version of Item Lists summarizes. */
export function itemListsStyle(version: number): SummaryStyle {
  return {
    requiresFields: version <= 2,
    comparesOnlyNumbers: version < 3,
    // Keys are text, but `false` and a missing value must still count as empty.
    keyOf: (value) => (value === undefined || value === false ? value : CONVERT.string(value)),
    arrange: inObjectKeyOrder,
    row: version === 1 ? (results, keys) => Object.fromEntries([...keys, ...results]) : rowWithPlainNames,
  }
}

/** Whole numbers first and rising, then the rest as they came. */
function inObjectKeyOrder(groups: Group[]): Group[] {
  const byText: Record<string, Group[1]> = Object.create(null)
  for (const [key, items] of groups) byText[String(key)] = byText[String(key)]?.concat(items) ?? items
  return Object.entries(byText)
}

/** A result whose name changes moves to the end: first those with brackets or quotes, then those with dots or spaces. */
function rowWithPlainNames(results: readonly Field[], keys: readonly Field[]): JsonObject {
  const rank = ([name]: Field): number => Number(/["[\]]/.test(name)) + 2 * Number(/[ .]/.test(name))
  const fields = [...keys, ...[...results].sort((a, b) => rank(a) - rank(b))]
  return Object.fromEntries(fields.map(([name, value]) => [plainName(name), value]))
}
