import {convertIcsCalendar} from 'ts-ics'
import {NodeOperationError} from '../../engine/errors.js'
import {messageOf} from '../../support/errors.js'
import type {Json} from '../../support/json.js'

/** A long line goes on after a line break and one blank, and any further blank is its own. */
const FOLD = /\r?\n[ \t]/g

export function readCalendar(text: string): Json {
  if (!/^BEGIN:VCALENDAR/im.test(text))
    throw new NodeOperationError('The file is no calendar: it lacks BEGIN:VCALENDAR')
  const lines = text
    .replace(FOLD, '')
    .split('\n')
    .map((line) => line.trimEnd())
    .filter(Boolean)
  try {
    return JSON.parse(JSON.stringify(convertIcsCalendar(undefined, lines.join('\r\n'))))
  } catch (cause) {
    throw new NodeOperationError(`The calendar cannot be read: ${messageOf(cause)}`, {cause})
  }
}
