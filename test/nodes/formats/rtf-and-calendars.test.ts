import {expect, test, vi} from 'vitest'
import {convert, extract} from './file-nodes.js'

test('any text survives being written as an RTF table and read again', async () => {
  const rows = [
    {name: '{Café} \\par 東京 😀', count: 2.5, fresh: true},
    {name: 'two\nlines', count: '007', fresh: false},
  ]
  expect(await extract('rtf', (await convert({operation: 'rtf'}, ...rows)).content)).toEqual(rows)
})

test("an RTF table is read without a word processor's groups, in the file's code page, and prose is refused", async () => {
  const head = String.raw`{\rtf1\ansi\ansicpg1251{\fonttbl{\f0 Arial;}}Prices\par`
  const row = (cell) => String.raw`\trowd\cellx9\pard\intbl{\b ${cell}}{\*\bkmkstart x}\cell\row`
  expect(await extract('rtf', `${head}${row('tea')}${row(String.raw`\'f7\'e0\u1081\'e9!`)}}`)).toEqual([{tea: 'чай!'}])
  await expect(extract('rtf', `${head}}`)).rejects.toThrow('holds no table')
})

test('a folded calendar line keeps its spaces, whatever its line ends', async () => {
  const lines = [
    'BEGIN:VCALENDAR',
    'BEGIN:VEVENT  ',
    '  ',
    'DTSTART:20310110T090000Z',
    'SUMMARY:Oil',
    '  the lo',
    '\toms',
    'END:VEVENT',
    'END:VCALENDAR',
  ]
  for (const end of ['\r\n', '\n']) {
    const [{data}] = await extract('fromIcs', lines.join(end))
    expect(data.events).toMatchObject([{summary: 'Oil the looms', start: {date: '2031-01-10T09:00:00.000Z'}}])
  }
  await expect(extract('fromIcs', 'a,b')).rejects.toThrow('is no calendar')
})

test("an event's text cannot add lines, a whole day is the day as it was written, and a bad time is named", async () => {
  const event = {operation: 'iCal', title: 'Tea\nURL:x', start: '2031-01-10T00:30:00+02:00', allDay: true}
  const {content, fileName} = await convert(event, {})
  expect([fileName, ...`${content}`.split('\r\n').filter((line) => /^(SUMMARY|URL|DTSTART|DTEND)/.test(line))]).toEqual(
    ['event.ics', 'SUMMARY:Tea\\nURL:x', 'DTSTART;VALUE=DATE:20310110', 'DTEND;VALUE=DATE:20310111'],
  )
  await expect(convert({...event, start: 'soon'}, {})).rejects.toThrow('"soon" is not a date')
})

test('an RTF cell is a number only if no digit is lost', async () => {
  const row = {long: '123456789012.123456789012', sum: 0.1 + 0.2, round: 100, zero: 0}
  expect(await extract('rtf', (await convert({operation: 'rtf'}, {...row, price: '2.50'})).content)).toEqual([
    {...row, price: 2.5},
  ])
})

const calendarOf = (...lines: string[]) => ['BEGIN:VCALENDAR', 'BEGIN:VEVENT', ...lines, 'END:VCALENDAR'].join('\r\n')

test("an event's text does not end it, and an event without an end is refused", async () => {
  const [{data}] = await extract('fromIcs', calendarOf('SUMMARY:Type END:VEVENT last', 'LOCATION:Mill', 'END:VEVENT'))
  expect(data.events).toEqual([{summary: 'Type END:VEVENT last', location: 'Mill'}])
  await expect(extract('fromIcs', calendarOf('SUMMARY:Cut'))).rejects.toThrow('lacks an END:VEVENT')
})

test('a time is read in its own zone up to a change of the clocks, and in UTC if that is unknown', async ({
  onTestFinished,
}) => {
  vi.stubEnv('TZ', 'Asia/Tokyo')
  onTestFinished(() => void vi.unstubAllEnvs())
  const times = ['DTSTART;TZID=America/New_York:20310309T040000', 'DTEND;TZID=Nowhere:20310309T090000']
  const [{data}] = await extract('fromIcs', calendarOf(...times, 'END:VEVENT'))
  expect(data.events).toMatchObject([
    {start: {date: '2031-03-09T08:00:00.000Z'}, end: {date: '2031-03-09T09:00:00.000Z'}},
  ])
})

test("a person's name cannot add lines to an event, and a bad address is refused at once", async () => {
  const write = (additionalFields) => convert({operation: 'iCal', start: '2031-01-10', additionalFields}, {})
  const organizerUi = {organizerValues: {name: 'A "B"\r\nURL:x', email: 'a@b.test'}}
  const {content} = await write({organizerUi, location: 'a\rURL:y', url: 'https://Mill.test/a b'})
  expect(`${content}`.split(/[\r\n]+/).filter((line) => /^(URL|LOCATION|ORGANIZER)/.test(line))).toEqual([
    'URL:https://mill.test/a%20b',
    'LOCATION:a\\nURL:y',
    `ORGANIZER;CN="A 'B' URL:x":MAILTO:a@b.test`,
  ])
  await expect(write({url: `https://${'aaaaaaaaaa.'.repeat(20)}_`})).rejects.toThrow('is not a web address')
})
