import moment from 'moment-timezone'
import {NodeOperationError} from '../../engine/errors.js'

// Moment warns on the console whenever it reads a date such as 08/01/2022, which workflows often hold.
moment.suppressDeprecationWarnings = true

export {moment}

/** As in n8n, a number of up to 11 digits, or one with a fraction, counts seconds; a longer one, milliseconds. */
export function timestampOf(value: unknown, hasFormat: boolean): number | undefined {
  const number = hasFormat && typeof value !== 'number' ? Number.NaN : Number(value)
  if (Number.isNaN(number)) return undefined
  const whole = Number.isInteger(number) ? number : number * 1000
  return String(whole).length < 12 ? whole * 1000 : whole
}

export function notADate(value: unknown, parameter: string): Error {
  return new NodeOperationError(`'${String(value)}' could not be read as a date`, {parameter})
}

export const TIME_UNITS = [
  'years',
  'quarters',
  'months',
  'weeks',
  'days',
  'hours',
  'minutes',
  'seconds',
  'milliseconds',
] as const
