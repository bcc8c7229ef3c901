import {z} from 'zod'
import {COLUMN_TYPES, COMPARISONS, type Order} from '../../engine/tables.js'
import {parseJson} from '../../support/json.js'
import {validate} from '../../support/validate.js'
import {type Page, type Paging, page} from './paging.js'
import {dates} from './route.js'

export const newColumn = z.object({name: z.string(), type: z.enum(COLUMN_TYPES)})
export const columnRecord = newColumn.extend({id: z.string(), dataTableId: z.string(), index: z.number(), ...dates})
export const tableRecord = z.object({
  id: z.string(),
  name: z.string(),
  columns: z.array(columnRecord),
  projectId: z.string(),
  sizeBytes: z.number(),
  ...dates,
})
export type TableRecord = z.output<typeof tableRecord>

const cell = z.union([z.string(), z.number(), z.boolean(), z.null()], 'must be text, a number, a boolean or null')
export const rowRecord = z.record(z.string(), cell)

export const rowFilter = z.object({
  type: z.enum(['and', 'or']).default('and'),
  filters: z.array(z.object({columnName: z.string(), condition: z.enum(COMPARISONS).default('eq'), value: cell})),
})

/** A query parameter that holds JSON. */
export function jsonQuery<T>(schema: z.ZodType<T>): z.ZodType<T, string> {
  return z
    .string()
    .refine((text) => parseJson(text) !== undefined, 'must be JSON')
    .transform((text): unknown => parseJson(text))
    .pipe(schema)
}

export function orderQuery<Field extends string>(field: z.ZodType<Field>): z.ZodType<Order<Field>, string> {
  return z
    .string()
    .regex(/^[^:]+:(asc|desc)$/i, 'must be a name, then :asc or :desc')
    .transform((text): unknown => ({by: text.split(':')[0], isDescending: /:desc$/i.test(text)}))
    .pipe(z.object({by: field, isDescending: z.boolean()}))
}

/** The number that `pageAt` put in a cursor. */
export function positionOf({after = '0'}: Paging): number {
  return validate(z.coerce.number('is not a cursor').int().min(0), after, 'request/query/cursor')
}

/** A page whose cursor holds a number: the position of its last record. */
export function pageAt<T>(found: readonly T[], limit: number, position: (record: T, index: number) => number): Page<T> {
  const positions = found.map((record, index) => ({id: `${position(record, index)}`}))
  return {data: found.slice(0, limit), nextCursor: page(positions, limit).nextCursor}
}
