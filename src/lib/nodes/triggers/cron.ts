import {z} from 'zod'
import type {Schedule} from '../../engine/trigger.js'
import {defineNode} from '../define-node.js'
import {listOf, text} from '../shared/parameters.js'
import {intervalOf, type Rule, ticksOf} from './ticks.js'

const schema = z.object({
  triggerTimes: z
    .object({
      item: listOf({
        mode: z
          .enum(['everyMinute', 'everyHour', 'everyDay', 'everyWeek', 'everyMonth', 'everyX', 'custom'])
          .default('everyDay'),
        hour: text('14'),
        minute: text('0'),
        dayOfMonth: text('1'),
        weekday: text('1'),
        cronExpression: text('* * * * * *'),
        value: z.coerce.number().int().min(1).default(2),
        unit: z.enum(['minutes', 'hours']).default('hours'),
      }),
    })
    .prefault({}),
})

function ruleOf(time: z.output<typeof schema>['triggerTimes']['item'][number]): Rule {
  if (time.mode === 'everyX') return intervalOf(time.value, time.unit)
  const {hour, minute} = time
  const crons = {
    everyMinute: '* * * * *',
    everyHour: `${minute} * * * *`,
    everyDay: `${minute} ${hour} * * *`,
    everyWeek: `${minute} ${hour} * * ${time.weekday}`,
    everyMonth: `${minute} ${hour} ${time.dayOfMonth} * *`,
    custom: time.cronExpression,
  }
  return {cron: crons[time.mode]}
}

/** The ticks of a list of times in this node's form, which polling triggers use too. */
export function ticksOfTimes(triggerTimes: unknown, timezone: string): Schedule['next'] {
  return ticksOf(schema.parse({triggerTimes}).triggerTimes.item.map(ruleOf), timezone)
}

export const cron = defineNode({
  type: 'n8n-nodes-base.cron',
  versions: [1],
  trigger: {
    kind: 'schedule',
    schedule: (_node, parameters, timezone) => ({
      next: ticksOfTimes(parameters.triggerTimes, timezone),
      item: () => ({json: {}}),
    }),
  },
  ports: () => ({inputs: 0}),
  run: ({items}) => ({outputs: [items]}),
})
