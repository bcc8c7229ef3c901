import {createEvent, type DateArray, type EventAttributes} from 'ics'
import {DateTime} from 'luxon'
import {NodeOperationError} from '../../engine/errors.js'
import {parseDate} from '../shared/convert.js'
import type {CalendarEvent} from './calendar-event.js'

/** One event as an iCalendar file. A time without an offset is in UTC, unless the node asks for the workflow's zone. */
export function writeCalendar(event: CalendarEvent, workflowZone: string): Buffer {
  const {attendeesUi, organizerUi, geolocationUi, useWorkflowTimezone, fileName: _, ...fields} = event.additionalFields
  const zone = useWorkflowTimezone ? workflowZone : 'UTC'
  const [start, end] = [timeOf(event, 'start', zone), timeOf(event, event.end ? 'end' : 'start', zone)]
  const attributes = {
    ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== '' && value !== undefined)),
    title: event.title,
    productId: 'baton',
    attendees: attendeesUi.attendeeValues,
    organizer: organizerUi.organizerValues,
    geo: geolocationUi.geolocationValues,
    // The end of an event of whole days is the first day after it.
    start: event.allDay ? dayOf(start) : start.toMillis(),
    end: event.allDay ? dayOf(end.plus({days: 1})) : end.toMillis(),
  }
  const {error, value} = createEvent(attributes as EventAttributes)
  if (error || !value) throw new NodeOperationError(`The event cannot be written: ${error?.message}`, {cause: error})
  return Buffer.from(value)
}

/** It keeps the offset that it was written with, as that decides which day is meant. */
function timeOf(event: CalendarEvent, parameter: 'start' | 'end', zone: string): DateTime {
  const written = DateTime.fromISO(`${event[parameter]}`, {zone, setZone: true})
  const time = written.isValid ? written : DateTime.fromMillis(parseDate(event[parameter], zone) ?? Number.NaN, {zone})
  if (time.isValid) return time
  throw new NodeOperationError(`"${event[parameter]}" is not a date and time`, {parameter})
}

function dayOf({year, month, day}: DateTime): DateArray {
  return [year, month, day]
}
