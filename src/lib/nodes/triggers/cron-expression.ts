import {Cron, CronPattern} from 'croner'
import {NodeOperationError} from '../../engine/errors.js'
import {messageOf} from '../../support/errors.js'

/** How many values each field has, from the weekday back to the second. */
const FIELD_SIZES = [7, 12, 31, 24, 60, 60]

/** Gives the next match after a wall-clock time. Both are written as if they were UTC. */
export function compileCron(expression: string): (wall: number) => number | undefined {
  try {
    // Croner would read a colon as a date.
    if (expression.includes(':') || !expression.trim()) throw new Error('it needs five or six fields')
    const pattern = withoutLongSteps(expression)
    const {day, dayOfWeek} = new CronPattern(pattern, undefined, {sloppyRanges: true})
    // A day matches if either of its two fields does, but one that lists every day, however it is spelled, has no say.
    const domAndDow = day.every(Boolean) || dayOfWeek.every(Boolean)
    const cron = new Cron(pattern, {utcOffset: 0, sloppyRanges: true, domAndDow})
    return (wall) => cron.nextRun(new Date(wall))?.getTime()
  } catch (cause) {
    throw new NodeOperationError(`"${expression}" is not a cron expression: ${messageOf(cause)}`, {cause})
  }
}

/** A step that is longer than its field leaves the first value alone, as in n8n. Croner would refuse it. */
function withoutLongSteps(expression: string): string {
  const fields = expression.trim().split(/\s+/)
  const shortened = fields.map((field, index) => {
    const size = FIELD_SIZES[fields.length - 1 - index] ?? Number.POSITIVE_INFINITY
    return field.replace(/(?<=\/)\d+/g, (step) => `${Math.min(Number(step), size)}`)
  })
  return shortened.join(' ')
}
