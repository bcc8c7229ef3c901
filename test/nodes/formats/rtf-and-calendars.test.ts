import {expect, test} from 'vitest'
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
