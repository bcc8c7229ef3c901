import {Cron} from 'croner'
import {DateTime, Info} from 'luxon'
import {NodeOperationError} from '../../engine/errors.js'
import type {Schedule} from '../../engine/trigger.js'
import {messageOf} from '../../support/errors.js'

export interface Rule {
  /** Five fields, or six with seconds first. */
  readonly cron: string
  /** For an interval that a cron expression cannot say, such as every third week. */
  readonly every?: {readonly count: number; readonly unit: 'hours' | 'days' | 'weeks' | 'months'}
}

const HOUR_MS = 3_600_000

/**
 * The ticks of several rules. Where the clocks change, a rule for every hour keeps its pace, and a rule for a time of
 * day ticks once: after the gap if its time is skipped, and on the first pass if its time comes twice.
 */
export function ticksOf(rules: readonly Rule[], timezone: string): Schedule['next'] {
  const zone = Info.normalizeZone(timezone)
  if (!zone.isValid) throw new NodeOperationError(`"${timezone}" is not a time zone`)
  const streams = rules.map((rule) => ticksOfRule(rule, timezone))
  return (time) => {
    const soonest = Math.min(...streams.map((next) => next(time) ?? Number.POSITIVE_INFINITY))
    return Number.isFinite(soonest) ? soonest : undefined
  }
}

function ticksOfRule({cron, every}: Rule, timezone: string): Schedule['next'] {
  const onWallClock = compile(cron)
  const zone = Info.normalizeZone(timezone)
  const isHourly = /^\*(\/1)?$/.test(cron.trim().split(/\s+/).at(-4) ?? '')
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

/** Works on wall-clock times, written as if they were UTC. */
function compile(expression: string): (wall: number) => number | undefined {
  try {
    // Croner would read a colon as a date.
    if (expression.includes(':') || !expression.trim()) throw new Error('it needs five or six fields')
    const cron = new Cron(expression.trim(), {utcOffset: 0, sloppyRanges: true})
    return (wall) => cron.nextRun(new Date(wall))?.getTime()
  } catch (cause) {
    throw new NodeOperationError(`"${expression}" is not a cron expression: ${messageOf(cause)}`, {cause})
  }
}

/** Intervals count from 1970, so that every process agrees on them without any state. */
function isDue(wall: number, instant: number, every: Rule['every']): boolean {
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
