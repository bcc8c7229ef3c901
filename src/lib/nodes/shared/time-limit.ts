import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {parseDate} from './convert.js'
import {anything} from './parameters.js'

/** The last instant that a date can stand for. */
const MAX_TIME = 8.64e15
const UNIT_MS = {seconds: 1000, minutes: 60_000, hours: 3_600_000, days: 86_400_000}

export const timeUnit = z.enum(['seconds', 'minutes', 'hours', 'days'])
export const timeAmount = z.coerce.number().min(0)

/** The parameters of Limit Wait Time. */
export const timeLimit = z.object({
  limitType: z.enum(['afterTimeInterval', 'atSpecifiedTime']).default('afterTimeInterval'),
  resumeAmount: timeAmount.default(1),
  resumeUnit: timeUnit.default('hours'),
  maxDateAndTime: anything(),
})

export function timeAfter(now: number, count: number, unit: keyof typeof UNIT_MS): number {
  return Math.min(Math.ceil(now + count * UNIT_MS[unit]), MAX_TIME)
}

export function timeAt(given: unknown, timezone: string, parameter: string): number {
  const time = parseDate(given, timezone)
  if (time === undefined) throw new NodeOperationError(`"${given}" is not a date and time`, {parameter})
  return time
}

export function endOfLimit(limit: z.output<typeof timeLimit>, now: number, timezone: string): number {
  return limit.limitType === 'afterTimeInterval'
    ? timeAfter(now, limit.resumeAmount, limit.resumeUnit)
    : timeAt(limit.maxDateAndTime, timezone, 'maxDateAndTime')
}
