import {z} from 'zod'
import {anything, flag, listOf, text} from '../shared/parameters.js'

/** The parameters of Convert to File that describe an event. */
export const calendarEvent = z.object({
  title: text(),
  start: anything(),
  end: anything(),
  allDay: flag(false),
  additionalFields: z
    .object({
      attendeesUi: z.object({attendeeValues: listOf({name: text(), email: text(), rsvp: flag(false)})}).prefault({}),
      organizerUi: z.object({organizerValues: z.object({name: text(), email: text()}).optional()}).prefault({}),
      geolocationUi: z
        .object({geolocationValues: z.object({lat: z.coerce.number(), lon: z.coerce.number()}).optional()})
        .prefault({}),
      busyStatus: z.enum(['', 'BUSY', 'TENTATIVE']).optional(),
      status: z.enum(['CONFIRMED', 'CANCELLED', 'TENTATIVE']).optional(),
      sequence: z.coerce.number().optional(),
      calName: text(),
      description: text(),
      fileName: text(),
      location: text(),
      recurrenceRule: text(),
      uid: text(),
      url: text(),
      useWorkflowTimezone: flag(false),
    })
    .prefault({}),
})

export type CalendarEvent = z.output<typeof calendarEvent>
