import type {DateTime, DateTimeUnit, DurationLike, DurationUnit, LocaleOptions} from 'luxon'
import {luxon} from '../libraries.js'
import {ExtensionError, type Extensions, isDateTime, nothing, parseDateTime} from './shared.js'

/** Text stands here when it is exactly an ISO instant, which n8n takes for a date and then cannot read. */
export type Moment = DateTime | Date | string

const SHORT_UNITS = new Map(
  Object.entries({
    ms: 'milliseconds',
    sec: 'seconds',
    secs: 'seconds',
    min: 'minutes',
    mins: 'minutes',
    hr: 'hours',
    hrs: 'hours',
  }),
)
const DIFF_UNIT = /^(year|quarter|month|week|day|hour|minute|second|millisecond)s?$/

const asDateTime = (moment: Moment): DateTime =>
  isDateTime(moment) ? moment : luxon().DateTime.fromJSDate(moment as Date)

/** Changes a moment and gives back the kind that it was given. */
function change(moment: Moment, how: (dateTime: DateTime) => DateTime): Moment {
  return isDateTime(moment) ? how(moment) : how(asDateTime(moment)).toJSDate()
}

const duration = (amount: unknown, unit: string): DurationLike => ({[SHORT_UNITS.get(unit) ?? unit]: amount})

const shift =
  (direction: 'plus' | 'minus') =>
  (moment: Moment, ...args: [amount?: unknown, unit?: string]): Moment => {
    const [amount = 0, unit = 'milliseconds'] = args
    return change(moment, (from) =>
      from[direction](args.length === 1 ? (amount as DurationLike) : duration(amount, unit)),
    )
  }

/** Reads an argument that names a moment. */
function argument(value: unknown): DateTime {
  if (typeof value !== 'string') return asDateTime(value as Moment)
  const parsed = parseDateTime(value)
  if (!parsed.isValid) throw new ExtensionError(`'${value}' is not a valid date`)
  return parsed
}

function diffTo(moment: Moment, other: unknown, unit: string | string[] = 'days'): number | object | undefined {
  const units = ([unit].flat().length > 0 ? [unit].flat() : ['days']) as DurationUnit[]
  const unknown = units.find((one) => !DIFF_UNIT.test(one))
  if (unknown !== undefined) throw new ExtensionError(`Unsupported unit '${unknown}'`)
  if (!isDateTime(moment)) return undefined
  const difference = moment.diff(argument(other), units)
  return units.length === 1 ? difference.as(units[0] as DurationUnit) : difference.toObject()
}

const toMillis = (moment: Moment): number | undefined => (typeof moment === 'string' ? undefined : moment.valueOf())

export const DATES: Extensions<Moment> = {
  plus: shift('plus'),
  minus: shift('minus'),
  beginningOf: (moment, unit: DateTimeUnit = 'week') => change(moment, (from) => from.startOf(unit)),
  endOfMonth: (moment) => change(moment, (from) => from.endOf('month')),
  format: (moment, format: string, options?: LocaleOptions) => asDateTime(moment).toFormat(format, options),
  extract(moment, part: string = 'week') {
    const name = {week: 'weekNumber', yearDayNumber: 'ordinal'}[part] ?? (DIFF_UNIT.exec(part)?.[1] || part)
    return asDateTime(moment).get(name as keyof DateTime)
  },
  diffTo,
  diffToNow: (moment, unit?: string | string[]) => diffTo(moment, luxon().DateTime.now(), unit),

  isBetween(moment, ...bounds: unknown[]) {
    if (bounds.length !== 2) throw new ExtensionError('isBetween(): expected exactly two args')
    const [a, b] = bounds.map((one) => Number(typeof one === 'string' ? parseDateTime(one) : one)) as [number, number]
    if (Number.isNaN(a + b)) return undefined
    const at = asDateTime(moment).toMillis()
    return Math.min(a, b) < at && at < Math.max(a, b)
  },
  isDst: (moment) => asDateTime(moment).isInDST,
  isInLast(moment, amount: number = 0, unit: string = 'minutes') {
    const [at, now] = [asDateTime(moment), luxon().DateTime.now()]
    return now.minus(duration(amount, unit)) <= at && at <= now
  },
  isWeekend: (moment) => asDateTime(moment).weekday >= 6,
  isEmpty: () => false,
  isNotEmpty: () => true,

  toDateTime: asDateTime,
  toInt: toMillis,
  toFloat: toMillis,
  toBoolean: nothing,
}
