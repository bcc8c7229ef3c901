import {DateTime, IANAZone} from 'luxon'
import {convertIcsCalendar, type IcsCalendar, type IcsDateObject} from 'ts-ics'
import {NodeOperationError} from '../../engine/errors.js'
import {messageOf} from '../../support/errors.js'
import type {Json} from '../../support/json.js'

/** A long line goes on after a line break and one blank, and any further blank is its own. */
const FOLD = /\r?\n[ \t]/g
/** The library would take these for the edge of a component even in the middle of a line, so they are masked. */
const EDGE_IN_TEXT = /(?<=.(?:BEGIN|END):)(?=V|STANDARD|DAYLIGHT)/g
const MASK = '\uffff'

export function readCalendar(text: string): Json {
  if (!/^BEGIN:VCALENDAR/im.test(text))
    throw new NodeOperationError('The file is no calendar: it lacks BEGIN:VCALENDAR')
  const lines = text
    .replace(FOLD, '')
    .split('\n')
    .map((line) => line.trimEnd().replace(EDGE_IN_TEXT, MASK))
    .filter(Boolean)
  try {
    assertComplete(lines)
    const calendar = convertIcsCalendar(undefined, lines.join('\r\n'))
    const json = JSON.stringify(calendar, (_key, value) => (value?.local ? inItsZone(value, calendar) : value))
    return JSON.parse(json.replaceAll(MASK, ''))
  } catch (cause) {
    throw new NodeOperationError(`The calendar cannot be read: ${messageOf(cause)}`, {cause})
  }
}

/** The library drops a component that does not end, after searching the rest of the file for each. */
function assertComplete(lines: readonly string[]): void {
  const open: string[] = []
  for (const line of lines) {
    const [, edge, name = ''] = /^(BEGIN|END):(.*)/.exec(line) ?? []
    if (edge === 'BEGIN' && name !== 'VCALENDAR') open.push(name)
    else if (edge && name === open.at(-1)) open.pop()
  }
  if (open.length > 0) throw new Error(`it lacks an END:${open.at(-1)}`)
}

/** For a zone that the file does not define, the library's offset depends on the zone of the process. */
function inItsZone(time: IcsDateObject, {timezones = []}: IcsCalendar): IcsDateObject {
  const {local} = time
  if (!local || timezones.some(({id}) => id === local.timezone)) return time
  const named = IANAZone.create(local.timezone)
  const zoned = DateTime.fromJSDate(local.date, {zone: 'utc'}).setZone(named.isValid ? named : 'utc', {
    keepLocalTime: true,
  })
  return {...time, date: zoned.toJSDate(), local: {...local, tzoffset: zoned.toFormat('ZZZ')}}
}
