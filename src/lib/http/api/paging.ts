import {z} from 'zod'

const USUAL_LIMIT = 100
const MAX_LIMIT = 250

export interface Paging {
  readonly limit: number
  /** The id of the last record of the page before. */
  readonly after?: string
}

export interface Page<T> {
  data: T[]
  nextCursor: string | null
}

/** A client's loop often starts with an empty cursor. */
const unlessEmpty = (value: unknown): unknown => (value === '' ? undefined : value)

const cursor = z
  .string()
  .transform((text) => Buffer.from(text, 'base64url').toString())
  .pipe(z.string().regex(/^\d+ after ./, 'is not a cursor'))
  .transform((text): Paging => ({limit: Number.parseInt(text, 10), after: text.replace(/^\d+ after /, '')}))

/** The query parameters of a list, for `pagingOf`. */
export const pagingQuery = {
  limit: z
    .preprocess(unlessEmpty, z.coerce.number().int().optional())
    .describe(`At most ${MAX_LIMIT}. Without it, that of the page before, or else ${USUAL_LIMIT}.`),
  cursor: z.preprocess(unlessEmpty, cursor.optional()),
}

export function pagingOf({limit, cursor}: {limit?: number; cursor?: Paging}): Paging {
  return {limit: Math.max(1, Math.min(limit ?? cursor?.limit ?? USUAL_LIMIT, MAX_LIMIT)), after: cursor?.after}
}

export function pageOf<T>(record: z.ZodType<T>): z.ZodType<Page<T>> {
  return z.object({data: z.array(record), nextCursor: z.string().nullable()})
}

/** `found` holds more records than `limit` when there is another page. */
export function page<T extends {id: string}>(found: readonly T[], limit: number): Page<T> {
  const data = found.slice(0, limit)
  return {data, nextCursor: cursorAfter(found.length > limit ? data.at(-1)?.id : undefined, limit)}
}

export function cursorAfter(id: string | undefined, limit: number): string | null {
  return id === undefined ? null : Buffer.from(`${limit} after ${id}`).toString('base64url')
}

/** For a table that is small enough to be read whole. */
export function pageOfAll<T extends {id: string}>(all: readonly T[], {limit, after}: Paging): Page<T> {
  const rest = all.filter(({id}) => after === undefined || id > after)
  return page(
    rest.sort((a, b) => (a.id < b.id ? -1 : 1)),
    limit,
  )
}
