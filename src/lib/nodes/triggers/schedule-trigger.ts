import {DateTime} from 'luxon'
import {z} from 'zod'
import type {Misfire} from '../../engine/trigger.js'
import type {JsonObject} from '../../support/json.js'
import {defineNode} from '../define-node.js'
import {text} from '../shared/parameters.js'
import {intervalOf, type Rule, ticksOf} from './ticks.js'

const whole = (fallback: number, min: number, max = 1000): z.ZodDefault<z.ZodType<number>> =>
  z.coerce.number().int().min(min).max(max).default(fallback)

const interval = z.object({
  field: z.enum(['seconds', 'minutes', 'hours', 'days', 'weeks', 'months', 'cronExpression']).default('days'),
  secondsInterval: whole(30, 1, 1e7),
  minutesInterval: whole(5, 1, 1e6),
  hoursInterval: whole(1, 1),
  daysInterval: whole(1, 1),
  weeksInterval: whole(1, 1),
  monthsInterval: whole(1, 1),
  triggerAtDayOfMonth: whole(1, 1, 31),
  triggerAtDay: z.array(whole(0, 0, 7)).default([0]),
  triggerAtHour: whole(0, 0, 23),
  triggerAtMinute: whole(0, 0, 59),
  expression: text(),
})

const schema = z.object({rule: z.object({interval: z.array(interval).prefault([{}])}).prefault({})})

const misfireSchema = z.object({
  misfirePolicy: z.enum(['skip', 'coalesce', 'coalesce_owner']).default('skip'),
  misfireGraceSeconds: whole(0, 0, 1e9),
})

function misfireOf(parameters: JsonObject, rules: readonly Rule[], timezone: string): Misfire | undefined {
  const {misfirePolicy, misfireGraceSeconds} = misfireSchema.parse(parameters)
  if (misfirePolicy === 'skip' && misfireGraceSeconds === 0) return undefined
  const series = {skip: [], coalesce: rules.map((rule) => [rule]), coalesce_owner: [rules]}[misfirePolicy]
  return {graceMs: misfireGraceSeconds * 1000 || undefined, caughtUp: series.map((each) => ticksOf(each, timezone))}
}

function ruleOf(given: z.output<typeof interval>): Rule {
  const timeOfDay = `${given.triggerAtMinute} ${given.triggerAtHour}`
  switch (given.field) {
    case 'seconds':
      return intervalOf(given.secondsInterval, 'seconds')
    case 'minutes':
      return intervalOf(given.minutesInterval, 'minutes')
    case 'hours':
      return {cron: `${given.triggerAtMinute} * * * *`, every: {count: given.hoursInterval, unit: 'hours'}}
    case 'days':
      return {cron: `${timeOfDay} * * *`, every: {count: given.daysInterval, unit: 'days'}}
    case 'weeks':
      return {
        cron: `${timeOfDay} * * ${given.triggerAtDay.join() || '*'}`,
        every: {count: given.weeksInterval, unit: 'weeks'},
      }
    case 'months':
      return {
        cron: `${timeOfDay} ${given.triggerAtDayOfMonth} * *`,
        every: {count: given.monthsInterval, unit: 'months'},
      }
    case 'cronExpression':
      return {cron: given.expression}
  }
}

function describeTick(tick: number, timezone: string): JsonObject {
  const at = DateTime.fromMillis(tick, {zone: timezone, locale: 'en-US'})
  const suffix = (Math.floor(at.day / 10) !== 1 && ['th', 'st', 'nd', 'rd'][at.day % 10]) || 'th'
  const time = `${at.toFormat('h:mm:ss')} ${at.hour < 12 ? 'am' : 'pm'}`
  return {
    timestamp: at.toFormat("yyyy-MM-dd'T'HH:mm:ss.SSSZZ"),
    'Readable date': `${at.monthLong} ${at.day}${suffix} ${at.year}, ${time}`,
    'Readable time': time,
    'Day of week': at.weekdayLong,
    Year: `${at.year}`,
    Month: at.monthLong,
    'Day of month': at.toFormat('dd'),
    Hour: at.toFormat('HH'),
    Minute: at.toFormat('mm'),
    Second: at.toFormat('ss'),
    Timezone: `${timezone} (UTC${at.toFormat('ZZ')})`,
  }
}

export const scheduleTrigger = defineNode({
  type: 'n8n-nodes-base.scheduleTrigger',
  versions: [1, 1.1, 1.2, 1.3, 1.4],
  trigger: {
    kind: 'schedule',
    schedule(node, parameters, timezone) {
      const rules = schema.parse(parameters).rule.interval.map(ruleOf)
      return {
        next: ticksOf(rules, timezone),
        item: (tick) => ({json: describeTick(tick, timezone)}),
        misfire: node.typeVersion >= 1.4 ? misfireOf(parameters, rules, timezone) : undefined,
      }
    },
  },
  ports: () => ({inputs: 0}),
  run: ({items}) => ({outputs: [items]}),
})
