import {createEvent, type DateArray, type EventAttributes} from 'ics'
import {DateTime} from 'luxon'
import {NodeOperationError} from '../../engine/errors.js'
import {parseDate} from '../shared/convert.js'
import type {CalendarEvent} from './calendar-event.js'

const HOST = /^[a-z\d]+((\.|-+)[a-z\d]+)*\.?(:\d{2,5})?$/

/** One event as an iCalendar file. A time without an offset is in UTC, unless the node asks for the workflow's zone. */
export function writeCalendar(event: CalendarEvent, workflowZone: string): Buffer {
  const {
    attendeesUi,
    organizerUi,
    geolocationUi,
    useWorkflowTimezone,
    url,
    fileName: _,
    ...fields
  } = event.additionalFields
  const zone = useWorkflowTimezone ? workflowZone : 'UTC'
  const [start, end] = [timeOf(event, 'start', zone), timeOf(event, event.end ? 'end' : 'start', zone)]
  const given = Object.entries(fields).filter(([, value]) => value !== '' && value !== undefined)
  const attributes = {
    ...Object.fromEntries(
      given.map(([name, value]) => [name, typeof value === 'string' ? withoutReturns(value) : value]),
    ),
    title: withoutReturns(event.title),
    productId: 'baton',
    url: url ? addressOf(url) : undefined,
    attendees: attendeesUi.attendeeValues.map(contactOf),
    organizer: organizerUi.organizerValues && contactOf(organizerUi.organizerValues),
    geo: geolocationUi.geolocationValues,
    // The end of an event of whole days is the first day after it.
    start: event.allDay ? dayOf(start) : start.toMillis(),
    end: event.allDay ? dayOf(end.plus({days: 1})) : end.toMillis(),
  }
  const {error, value} = createEvent(attributes as EventAttributes)
  if (error || !value) throw new NodeOperationError(`The event cannot be written: ${error?.message}`, {cause: error})
  return Buffer.from(value)
}

/** The library escapes a line feed, but not a carriage return on its own. */
function withoutReturns(text: string): string {
  return text.replace(/\r\n?/g, '\n')
}

/** A name stands in quotes, where the format has no escape for a quote or a line break. */
function contactOf<Contact extends {name: string}>(contact: Contact): Contact {
  return {...contact, name: contact.name.replace(/\p{Cc}+/gu, ' ').replaceAll('"', "'")}
}

/** The library's own check can take hours to refuse an address, so it is given only one that it accepts. */
function addressOf(given: string): string {
  const url = URL.canParse(given) ? new URL(given) : undefined
  if (url && HOST.test(url.host)) return url.href
  throw new NodeOperationError(`"${given}" is not a web address`, {parameter: 'additionalFields.url'})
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
