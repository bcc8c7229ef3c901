import {Cron, CronPattern} from 'croner'
import {NodeOperationError} from '../../engine/errors.js'
import {messageOf} from '../../support/errors.js'

/** How many values each field has, from the second to the weekday. */
const FIELD_SIZES = [60, 60, 24, 31, 12, 7]
const WEEKDAY = 5

/** The names that n8n knows beside croner's own. */
const NICKNAMES = new Map([
  ['@secondly', '* * * * * *'],
  ['@minutely', '* * * * *'],
  ['@weekdays', '0 0 * * 1-5'],
  ['@weekends', '0 0 * * 0,6'],
])

export interface CompiledCron {
  readonly isHourly: boolean
  /** Gives the next match after a wall-clock time. Both are written as if they were UTC. */
  next(wall: number): number | undefined
}

export function compileCron(expression: string): CompiledCron {
  try {
    // Croner would read a colon as a date.
    if (expression.includes(':') || !expression.trim()) throw new Error('it needs five or six fields')
    const pattern = forCroner(expression.trim())
    const {hour, day, dayOfWeek} = new CronPattern(pattern, undefined, {sloppyRanges: true})
    // A day matches if either of its two fields does, but one that lists every day, however it is spelled, has no say.
    const domAndDow = day.every(Boolean) || dayOfWeek.every(Boolean)
    const cron = new Cron(pattern, {utcOffset: 0, sloppyRanges: true, domAndDow})
    if (!cron.nextRun(new Date(0))) throw new Error('no month has that day')
    return {isHourly: hour.every(Boolean), next: (wall) => cron.nextRun(new Date(wall))?.getTime()}
  } catch (cause) {
    throw new NodeOperationError(`"${expression}" is not a cron expression: ${messageOf(cause)}`, {cause})
  }
}

/** In n8n a step that is longer than its field leaves only the first value, and one over weekdays runs on to Sunday. */
function forCroner(expression: string): string {
  const fields = (NICKNAMES.get(expression.toLowerCase()) ?? expression).split(/\s+/)
  if (fields.length === 5) fields.unshift('0')
  const spelled = fields.map((field, index) => {
    const size = FIELD_SIZES[index] ?? Number.POSITIVE_INFINITY
    const bounded = field.replace(/(?<=\/)\d+/g, (step) => `${Math.min(Number(step), size)}`)
    return index === WEEKDAY ? bounded.replace(/(?<=^|,)(\w+)\//g, '$1-7/') : bounded
  })
  return spelled.join(' ')
}
