import {convertIcsCalendar} from 'ts-ics'
import {NodeOperationError} from '../../engine/errors.js'
import {messageOf} from '../../support/errors.js'
import type {Json} from '../../support/json.js'

/** A long line goes on after a line break and one blank, and any further blank is its own. */
const FOLD = /\r?\n[ \t]/g

export function readCalendar(text: string): Json {
  if (!/^BEGIN:VCALENDAR/im.test(text))
    throw new NodeOperationError('The file is no calendar: it lacks BEGIN:VCALENDAR')
  try {
    return JSON.parse(JSON.stringify(convertIcsCalendar(undefined, text.replace(FOLD, ''))))
  } catch (cause) {
    throw new NodeOperationError(`The calendar cannot be read: ${messageOf(cause)}`, {cause})
  }
}
