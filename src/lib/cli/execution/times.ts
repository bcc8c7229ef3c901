import type {DateTime} from 'luxon'
import {wrongUsage} from '../bases/base-command.js'

const UNIT_MS: Readonly<Record<string, number>> = {s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000}
const AGE_PART = /(\d+(?:\.\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?) ?/g

/** Reads an age such as `15m` or `1h30m`, or an ISO 8601 date or time. One without an offset is in the local zone. */
export async function readTime(given: string, flag: string, now: number): Promise<number> {
  const text = given.trim()
  const time = timeOfAge(text.replace(/ ago$/, ''), now) ?? (await timeOfInstant(text, now))
  if (!Number.isNaN(time)) return Math.max(0, Math.round(time))
  throw wrongUsage(
    `Cannot read --${flag} "${given}". Give an age, such as 15m, 2h or 7d, or a time, such as 09:30 or 2026-03-01T09:30:00Z.`,
  )
}

function timeOfAge(text: string, now: number): number | undefined {
  if (text === '' || text.replace(AGE_PART, '') !== '') return undefined
  const parts = [...text.matchAll(AGE_PART)]
  return parts.reduce((time, [, count, unit = '']) => time - Number(count) * (UNIT_MS[unit.charAt(0)] ?? 0), now)
}

async function timeOfInstant(text: string, now: number): Promise<number> {
  // ISO 8601 would take a bare number for an hour or a year, where it is more likely an age without its unit.
  if (!/^(\d{4}-\d\d-\d\d|\d\d?:\d\d)/.test(text)) return Number.NaN
  const {DateTime} = await import('luxon')
  const read = (dated: string): DateTime => DateTime.fromISO(dated.replace(' ', 'T').replace(/T(?=\d:)/, 'T0'))
  if (!/^\d\d?:/.test(text)) return read(text).toMillis()
  // A time of day is the last one that has passed, as for someone who looks back over midnight.
  const today = read(`${DateTime.fromMillis(now).toISODate()} ${text}`)
  return (today.toMillis() > now ? today.minus({days: 1}) : today).toMillis()
}
