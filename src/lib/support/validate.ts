import type {z} from 'zod'
import {BatonError} from './errors.js'

/**
 * Refuses a value with one line that names each wrong field. The API uses this and not the zod provider's validator,
 * which would add 14 ms of CPU to each offline command, and under which Fastify checks the body before the query.
 */
export function validate<T>(schema: z.ZodType<T>, value: unknown, place: string): T {
  const {success, data, error} = schema.safeParse(value)
  if (success) return data
  const faults = error.issues.slice(0, 5).map(({path, message}) => `${[place, ...path].join('/')}: ${message}`)
  throw new BatonError('invalid', 'invalid-request', faults.join('; '))
}
