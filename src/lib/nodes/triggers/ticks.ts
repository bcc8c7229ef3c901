import {DateTime, Info} from 'luxon'
import {NodeOperationError} from '../../engine/errors.js'
import type {Schedule} from '../../engine/trigger.js'
import {compileCron} from './cron-expression.js'

export type Rule = CalendarRule | {readonly everyMs: number}

interface CalendarRule {
  /** Five fields, or six with seconds first. */
  readonly cron: string
  /** For an interval that a cron expression cannot say, such as every third week. */
  readonly every?: {readonly count: number; readonly unit: 'hours' | 'days' | 'weeks' | 'months'}
}

const HOUR_MS = 3_600_000

const UNITS = {
  seconds: {ms: 1000, inNextUnit: 60, cron: (count: number): string => `*/${count} * * * * *`},
  minutes: {ms: 60_000, inNextUnit: 60, cron: (count: number): string => `*/${count} * * * *`},
  hours: {ms: HOUR_MS, inNextUnit: 24, cron: (count: number): string => `0 */${count} * * *`},
}

/** A cron step starts over with each minute, hour or day, so it serves only an interval that divides one. */
export function intervalOf(count: number, unit: keyof typeof UNITS): Rule {
  const {ms, inNextUnit, cron} = UNITS[unit]
  return inNextUnit % count === 0 ? {cron: cron(count)} : {everyMs: count * ms}
}

/**
 * The ticks of several rules. Where the clocks change, a rule for every hour keeps its pace, and a rule for a time of
 * day ticks once: after the gap if its time is skipped, and on the first pass if its time comes twice.
 */
export function ticksOf(rules: readonly Rule[], timezone: string): Schedule['next'] {
  const zone = Info.normalizeZone(timezone)
  if (!zone.isValid) throw new NodeOperationError(`"${timezone}" is not a time zone`)
  const streams = rules.map((rule) => ('cron' in rule ? calendarTicks(rule, timezone) : evenTicks(rule.everyMs)))
  return (time) => {
    const soonest = Math.min(...streams.map((next) => next(time) ?? Number.POSITIVE_INFINITY))
    return Number.isFinite(soonest) ? soonest : undefined
  }
}

function evenTicks(everyMs: number): Schedule['next'] {
  return (time) => (Math.floor(time / everyMs) + 1) * everyMs
}

function calendarTicks({cron, every}: CalendarRule, timezone: string): Schedule['next'] {
  const {isHourly, next: onWallClock} = compileCron(cron)
  const zone = Info.normalizeZone(timezone)
  const offsetAt = (time: number): number => zone.offset(time) * 60_000
  const instantsOf = (wall: number): number[] => {
    // The offsets of a day before and after are the only two that can apply.
    const [early, late] = [wall - offsetAt(wall - 24 * HOUR_MS), wall - offsetAt(wall + 24 * HOUR_MS)]
    const real = [early, late].filter((instant) => instant + offsetAt(instant) === wall)
    return isHourly ? real : [real[0] ?? early]
  }
  return (time) => {
    const offsets = [offsetAt(time - 2 * HOUR_MS), offsetAt(time), offsetAt(time + 2 * HOUR_MS)]
    let best: number | undefined
    for (const offset of new Set(offsets)) {
      // Read on this offset's clock, the first tick that really is later.
      for (let wall = onWallClock(time + offset); wall !== undefined; wall = onWallClock(wall)) {
        const instant = instantsOf(wall).find((each) => each > time && isDue(wall, each, every))
        if (instant !== undefined) best = Math.min(best ?? instant, instant)
        if (instant !== undefined) break
      }
    }
    return best
  }
}

/** Intervals count from 1970, so that every process agrees on them without any state. */
function isDue(wall: number, instant: number, every: CalendarRule['every']): boolean {
  if (!every) return true
  const {year, month} = DateTime.fromMillis(wall, {zone: 'utc'})
  const days = Math.floor(wall / (24 * HOUR_MS))
  // 1970 began on a Thursday, and a week begins on Sunday.
  const elapsed = {
    // Hours are those that really pass, whatever the clocks do.
    hours: Math.floor(instant / HOUR_MS),
    days,
    weeks: Math.floor((days + 4) / 7),
    months: (year - 1970) * 12 + month - 1,
  }
  return elapsed[every.unit] % every.count === 0
}
