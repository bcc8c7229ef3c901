import {expect, test} from 'vitest'
import {ticksOf} from '../../../src/lib/nodes/triggers/ticks.js'
import {Timetable} from '../../../src/lib/runtime/triggers/timetable.js'

const at = (time: string) => Date.parse(`2026-06-01T${time}Z`)

/** The ticks that start when the clock shows these times, one after another. */
function started(cron: string, [published, ...times]: string[]) {
  const timetable = new Timetable({next: ticksOf([{cron}], 'UTC')}, at(published), at(published))
  const ticks = times.flatMap((time) => {
    const tick = timetable.due(at(time))
    if (tick) timetable.markStarted(tick)
    return tick ?? []
  })
  expect(new Set(ticks.map(({key}) => key)).size).toBe(ticks.length)
  return ticks.map((tick) => new Date(tick.at).toISOString().slice(11, 16))
}

test('a schedule keeps its pace when the clock is put back over its ticks', () => {
  const times = ['09:00:30', '09:01:00', '09:02:00', '09:00:40', '09:01:00', '09:01:55', '09:00:50', '09:01:00']
  expect(started('* * * * *', times)).toEqual(['09:01', '09:02', '09:01', '09:01'])
})

test('a step that is shorter than the pace repeats no tick', () => {
  const times = ['08:59', '09:00:00', '09:00:01', '08:59:59', '09:00:00', '09:30']
  expect(started('*/30 * * * *', times)).toEqual(['09:00', '09:30'])
})

test('a time of day does not come again when the clock is put back', () => {
  expect(started('0 9 * * *', ['08:59', '09:00', '10:30', '08:30', '09:00'])).toEqual(['09:00'])
})

test('a time of day that a wrong clock skipped comes once that is put right', () => {
  expect(started('0 9 * * *', ['08:30', '09:30', '08:31', '09:00'])).toEqual(['09:00'])
})

test('what a clock gave while it was hours ahead does not count', () => {
  expect(started('0 9,15 * * *', ['08:30', '15:00', '08:31', '09:00'])).toEqual(['15:00', '09:00'])
})

test('nor does it count at a later, small step', () => {
  expect(started('0 9,15 * * *', ['08:30', '15:00', '08:32', '08:31', '09:00'])).toEqual(['15:00', '09:00'])
})

test('a schedule that was published under a clock that was ahead starts now', () => {
  const timetable = new Timetable({next: ticksOf([{cron: '* * * * *'}], 'UTC')}, at('10:00'), at('09:00:30'))
  expect(timetable.next).toBe(at('09:01'))
})

test('the latest of millions of missed ticks is found without visiting them', () => {
  const everySecond = ticksOf([{everyMs: 1000}], 'UTC')
  let looks = 0
  const next = (time: number) => {
    looks++
    return everySecond(time)
  }
  const timetable = new Timetable({next, misfire: {caughtUp: [next]}}, 0, at('09:00:00.500'))
  expect(timetable.due(at('09:00:00.500'))?.at).toBe(at('09:00:00'))
  expect(looks).toBeLessThan(100)
})
