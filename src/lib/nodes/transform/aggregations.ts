import {z} from 'zod'
import type {Json} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {CONVERT} from '../shared/convert.js'
import {getField} from '../shared/fields.js'
import {flag, text} from '../shared/parameters.js'

export const aggregationShape = {
  aggregation: z
    .enum(['append', 'average', 'concatenate', 'count', 'countUnique', 'max', 'min', 'sum'])
    .default('count'),
  field: text(),
  includeEmpty: flag(false),
  separateBy: text(','),
  customSeparator: text(),
}

export type Aggregation = z.output<z.ZodObject<typeof aggregationShape>>

export interface AggregationRules {
  readonly dotNotation: boolean
  /** Whether the least and the greatest are sought among numbers alone. */
  readonly comparesOnlyNumbers?: boolean
}

const PREFIXES: Partial<Record<Aggregation['aggregation'], string>> = {
  append: 'appended',
  concatenate: 'concatenated',
  countUnique: 'unique_count',
}

/** The name of an aggregation's result, such as `sum_price`. */
export function resultName({aggregation, field}: Aggregation): string {
  return `${PREFIXES[aggregation] ?? aggregation}_${field}`
}

export function aggregateField(items: readonly Item[], entry: Aggregation, rules: AggregationRules): Json {
  const all = items.map(({json}) => getField(json, entry.field, rules.dotNotation))
  const filled = all.filter((value) => (value ?? '') !== '')
  const values = entry.includeEmpty ? all : filled
  const numbers = all.filter((value) => typeof value === 'number')
  const comparable = (rules.comparesOnlyNumbers ? numbers : filled) as (number | string)[]
  switch (entry.aggregation) {
    case 'append':
      return values.map((value) => value ?? null)
    case 'concatenate':
      return values.map(CONVERT.string).join(entry.separateBy === 'other' ? entry.customSeparator : entry.separateBy)
    case 'count':
      return values.length
    case 'countUnique':
      return new Set(values).size
    case 'sum':
      return total(numbers)
    case 'average':
      return numbers.length > 0 ? total(numbers) / numbers.length : null
    case 'min':
      return comparable.reduce((least, value) => (value < (least ?? value) ? value : least), comparable[0]) ?? null
    case 'max':
      return comparable.reduce((most, value) => (value > (most ?? value) ? value : most), comparable[0]) ?? null
  }
}

function total(numbers: readonly number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0)
}
