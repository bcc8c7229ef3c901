import {DateTime} from 'luxon'
import {expect, test} from 'vitest'
import {ticksOfTimes} from '../../../src/lib/nodes/triggers/cron.js'
import {scheduleTrigger} from '../../../src/lib/nodes/triggers/schedule-trigger.js'

const zone = 'Europe/Berlin'

function ticks(interval: object[], from: string, count: number) {
  const {next} = scheduleTrigger.trigger.schedule({}, {rule: {interval}}, zone)
  let time = DateTime.fromISO(from, {zone}).toMillis()
  return Array.from({length: count}, () => {
    time = next(time)
    return DateTime.fromMillis(time, {zone})
  })
}
const shown = (...given: Parameters<typeof ticks>) => ticks(...given).map((at) => at.toFormat('MM-dd HH:mm Z'))
const daily = [{field: 'days', triggerAtHour: 2, triggerAtMinute: 30}]

test('a time of day that the clocks skip ticks once, after the gap', () => {
  expect(shown(daily, '2026-03-28', 3)).toEqual(['03-28 02:30 +1', '03-29 03:30 +2', '03-30 02:30 +2'])
})

test('a time of day that comes twice ticks on its first pass', () => {
  expect(shown(daily, '2026-10-24', 3)).toEqual(['10-24 02:30 +2', '10-25 02:30 +2', '10-26 02:30 +1'])
})

test.each([
  [{field: 'minutes', minutesInterval: 20}, 20],
  [{field: 'seconds', secondsInterval: 45}, 0.75],
  [{field: 'minutes', minutesInterval: 7}, 7],
  [{field: 'minutes', minutesInterval: 90}, 90],
  [{field: 'hours', hoursInterval: 1}, 60],
  [{field: 'hours', hoursInterval: 2}, 120],
  [{field: 'hours', hoursInterval: 5}, 300],
])('%o keeps its pace through both changes of the clocks', (rule, minutes) => {
  for (const evening of ['2026-03-28T22:00', '2026-10-24T22:00']) {
    const times = ticks([rule], evening, 24)
    const gaps = times.slice(1).map((at, index) => at.diff(times[index]).as('minutes'))
    expect(new Set(gaps)).toEqual(new Set([minutes]))
  }
})

test('every second week keeps to its day, and a day that a month lacks is skipped', () => {
  const [first, second] = ticks([{field: 'weeks', weeksInterval: 2, triggerAtDay: [1]}], '2026-01-01', 2)
  expect([first.weekdayLong, second.diff(first).as('days')]).toEqual(['Monday', 14])
  expect(shown([{field: 'months', triggerAtDayOfMonth: 31}], '2026-01-01', 2)).toEqual([
    '01-31 00:00 +1',
    '03-31 00:00 +2',
  ])
})

test('rules that meet at an instant give one tick', () => {
  const rules = [...daily, {field: 'cronExpression', expression: '30 2,9 * * *'}]
  expect(shown(rules, '2026-06-01', 3)).toEqual(['06-01 02:30 +2', '06-01 09:30 +2', '06-02 02:30 +2'])
})

test.each(['', '61 * * * *', '12:30', '0 9 30 2 *'])('the cron expression "%s" is refused', (expression) => {
  expect(() => ticks([{field: 'cronExpression', expression}], '2026-01-01', 1)).toThrow('is not a cron expression')
})

test.each([
  ['0 0 */1 * 3', '06-03 00:00, 06-10 00:00'],
  ['0 0 1-31 * 3', '06-03 00:00, 06-10 00:00'],
  ['0 0 5 * 0-6', '06-05 00:00, 07-05 00:00'],
  ['0 0 5 * 3', '06-03 00:00, 06-05 00:00'],
  ['0 0 * * 5/2', '06-05 00:00, 06-07 00:00'],
  ['@weekends', '06-06 00:00, 06-07 00:00'],
  ['*/90 * * * *', '06-01 01:00, 06-01 02:00'],
  ['0 */48 * * *', '06-02 00:00, 06-03 00:00'],
])('the cron expression "%s" ticks at %s', (expression, expected) => {
  const times = ticks([{field: 'cronExpression', expression}], '2026-06-01', 2)
  expect(times.map((at) => at.toFormat('MM-dd HH:mm')).join(', ')).toBe(expected)
})

test.each([
  [45, 'minutes', 45],
  [7, 'hours', 420],
])('a Cron node or a poll every %d %s keeps that length', (value, unit, minutes) => {
  const next = ticksOfTimes({item: [{mode: 'everyX', value, unit}]}, zone)
  for (let time = next(0), count = 0; count < 10; count++, time = next(time)) {
    expect(next(time) - time).toBe(minutes * 60_000)
  }
})
