import {expect, test} from 'vitest'
import type {JsonObject} from '../../../src/lib/support/json.js'
import {execute, node, runNode, workflow} from '../../helpers/workflows.js'

async function inOslo(version: number, parameters: JsonObject) {
  const settings = {executionOrder: 'v1', timezone: 'Europe/Oslo'}
  const definition = workflow([node('Date', `dateTime@${version}`, parameters)], ['Start > Date'], {settings})
  return (await execute(definition)).json('Date')[0]
}

const date = '2025-03-29T12:00:00+03:00'
const clock = {operation: 'formatDate', format: 'custom', customFormat: 'd.M. HH:mm'}

test.each<[JsonObject, JsonObject]>([
  [{operation: 'addToDate', magnitude: date, duration: 1}, {newDate: '2025-03-30T10:00:00.000+02:00'}],
  [
    {operation: 'subtractFromDate', magnitude: date, duration: 1, timeUnit: 'months', outputFieldName: 'was'},
    {was: '2025-02-28T10:00:00.000+01:00'},
  ],
  [{...clock, date}, {formattedDate: '29.3. 12:00'}],
  [{...clock, date, options: {timezone: true}}, {formattedDate: '29.3. 10:00'}],
  [{...clock, date: '1743238800'}, {formattedDate: '29.3. 09:00'}],
  [{...clock, date: '={{ 1743238800000 }}'}, {formattedDate: '29.3. 09:00'}],
  [{...clock, date: '20250102', options: {fromFormat: 'yyyyddMM', timezone: true}}, {formattedDate: '1.2. 00:00'}],
  [{...clock, date: '={{ null }}'}, {formattedDate: null}],
  [{operation: 'roundDate', date, toNearest: 'week'}, {roundedDate: '2025-03-24T00:00:00.000+01:00'}],
  [{operation: 'roundDate', date, mode: 'roundUp'}, {roundedDate: '2025-04-01T00:00:00.000+02:00'}],
  [{operation: 'extractDate', date, part: 'week'}, {datePart: 13}],
  [
    {operation: 'getTimeBetweenDates', startDate: '2025-03-27T08:00Z', endDate: date, units: ['day', 'hour']},
    {timeDifference: {days: 2, hours: 1}},
  ],
  [{includeTime: false, options: {timezone: 'Asia/Tokyo'}}, {currentDate: expect.stringMatching(/T00:00:00.000\+09/)}],
])('%j gives %j', async (parameters, expected) => {
  expect(await inOslo(2, parameters)).toEqual(expected)
})

test.each<[JsonObject, string]>([
  [{value: '2025-03-29 08:00', custom: true, toFormat: 'Do HH:mm', options: {toTimezone: 'Asia/Tokyo'}}, '29th 16:00'],
  [{value: '01|02|25', toFormat: 'X', options: {fromFormat: 'DD|MM|YY', fromTimezone: 'UTC'}}, '1738368000'],
  [{action: 'calculate', value: date, operation: 'subtract', duration: 2}, '2025-03-27T09:00:00.000Z'],
])('the first version makes of %j %s', async (parameters, data) => {
  expect(await inOslo(1, parameters)).toEqual({data})
})

test('what is no date names its item and parameter', async () => {
  const run = runNode('dateTime@2', {operation: 'roundDate', date: '={{ $json.v }}'}, [{v: date}, {v: 'soon'}])
  await expect(run).rejects.toMatchObject({context: {itemIndex: 1, parameter: 'date'}})
})
