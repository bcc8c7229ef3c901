import type {Condition, Filter, RowSearch} from '../../../engine/tables.js'
import type {StoredTable} from '../../../store/queries/tables/catalogue.js'
import {compared, containing, idAbove, joined, NO_ROW} from '../../../store/queries/tables/conditions.js'
import {type Field, fieldOf, fieldsOf} from '../../../store/queries/tables/layout.js'
import type {Selection} from '../../../store/queries/tables/rows.js'
import type {Fragment} from '../../../store/sql.js'
import {invalid, quoted, toStored} from './cells.js'
import type {TableWork} from './table-work.js'

/** These keep a statement within what SQLite takes. */
const MAX_CONDITIONS = 500
const MAX_PATTERN_LENGTH = 4000

export function fieldNamed(table: StoredTable, fields: readonly Field[], name: string): Field {
  const field = fields.find((each) => each.name === name)
  if (field) return field
  const names = table.columns.map((each) => each.name).join(', ') || 'none'
  throw invalid(`The data table ${quoted(table.name)} has no column ${quoted(name)}. Its own columns are: ${names}.`)
}

export function selectionOf(work: TableWork, {filter, search, order, afterId, offset, limit}: RowSearch): Selection {
  const {table, dialect} = work
  const parts: Fragment[] = []
  if (filter?.filters.length) parts.push(whereOf(work, filter))
  if (search) parts.push(containing(dialect, table.columns.map(fieldOf), patternOf(search)))
  if (afterId !== undefined) parts.push(idAbove(afterId))
  return {
    where: joined('and', parts),
    order: order && {field: fieldNamed(table, fieldsOf(table), order.by), isDescending: order.isDescending},
    offset,
    limit,
  }
}

/** It takes at least one condition, so that no change reaches every row by an oversight. */
export function whereOf(work: TableWork, {type, filters}: Filter): Fragment {
  if (filters.length === 0) throw invalid('At least one condition is needed.')
  if (filters.length > MAX_CONDITIONS) throw invalid(`A filter may have up to ${MAX_CONDITIONS} conditions.`)
  return joined(
    type,
    filters.map((condition) => fragmentOf(work, condition)),
  )
}

function fragmentOf({table, dialect}: TableWork, {columnName, condition, value}: Condition): Fragment {
  const field = fieldNamed(table, fieldsOf(table), columnName)
  if (condition === 'isEmpty' || condition === 'isNotEmpty') return compared(dialect, field, condition, null)
  const isPattern = condition === 'like' || condition === 'ilike'
  if (isPattern && field.type !== 'string') {
    throw invalid(`The condition "${condition}" is for strings, and the column "${columnName}" holds ${field.type}s.`)
  }
  // A field that an item lacks must not pick the rows whose cell is empty. As in n8n, it equals nothing.
  if (value === undefined && field.type !== 'date' && !isPattern) {
    return condition === 'neq' ? compared(dialect, field, 'eq', null) : NO_ROW
  }
  if (value === undefined || (value === null && condition !== 'eq' && condition !== 'neq')) {
    throw invalid(`The condition "${condition}" on the column "${columnName}" has no value.`)
  }
  const cell = toStored(dialect, field, value)
  return compared(dialect, field, condition, isPattern ? patternOf(`${cell}`) : cell)
}

function patternOf(text: string): string {
  if (text.length <= MAX_PATTERN_LENGTH && !text.includes('\0')) return text
  throw invalid(`Text to look for may have up to ${MAX_PATTERN_LENGTH} characters, and no NUL.`)
}
