import {DateTime} from 'luxon'
import type {Moment, MomentInput} from 'moment-timezone'
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {copyFields} from '../../support/json.js'
import {defineNode} from '../define-node.js'
import {mapItems} from '../shared/each-item.js'
import {missing, text} from '../shared/parameters.js'
import {moment, notADate, TIME_UNITS, timestampOf} from './dates.js'

const parameters = z.object({
  action: z.enum(['format', 'calculate']).default('format'),
  value: z.unknown().optional(),
  dataPropertyName: text('data'),
  custom: z.boolean().default(false),
  toFormat: z.coerce.string().optional(),
  operation: z.enum(['add', 'subtract']).default('add'),
  duration: z.coerce.number().default(0),
  timeUnit: z.enum(TIME_UNITS).default('days'),
  options: z.object({fromFormat: text(), fromTimezone: text(), toTimezone: text()}).prefault({}),
})

type Parameters = z.output<typeof parameters>

/** The first version, whose formats and arithmetic are Moment's. */
export const legacyDateTime = defineNode({
  type: 'n8n-nodes-base.dateTime',
  versions: [1],
  parameters,
  issues: (node) => missing(node, 'value'),
  run(context) {
    const items = mapItems(context, (item, index) => {
      const given = context.parameters.forItem(index)
      const value = DateTime.isDateTime(given.value) ? given.value.toISO() : (given.value as MomentInput)
      const isFormat = given.action === 'format'
      if (isFormat && value === undefined) return undefined
      const result = isFormat ? format(value, given, context.host.execution.timezone) : calculate(value, given)
      return {...item, json: copyFields(item.json, {[given.dataPropertyName]: result})}
    })
    return {outputs: [items]}
  },
})

function format(value: MomentInput, {custom, toFormat, options}: Parameters, workflowZone: string): string {
  const {fromFormat} = options
  const usesZones = options.fromTimezone !== '' || options.toTimezone !== ''
  const zone = (name: 'fromTimezone' | 'toTimezone'): string => {
    const chosen = options[name] || workflowZone
    if (moment.tz.zone(chosen)) return chosen
    throw new NodeOperationError(`There is no time zone '${chosen}'`, {parameter: `options.${name}`})
  }
  const read = (): Moment => {
    const timestamp = timestampOf(value, fromFormat !== '')
    if (timestamp !== undefined) return moment(timestamp)
    if (!usesZones) return moment(value, fromFormat || undefined)
    const from = zone('fromTimezone')
    return fromFormat ? moment.tz(String(value), fromFormat, from) : moment.tz(value, from)
  }
  const date = read()
  if (!date.isValid() && !fromFormat) throw notADate(value, 'value')
  return (usesZones ? date.tz(zone('toTimezone')) : date).format(toFormat ?? (custom ? '' : 'MM/DD/YYYY'))
}

function calculate(value: MomentInput, {operation, duration, timeUnit, options: {fromFormat}}: Parameters): string {
  const date = fromFormat ? moment(value, fromFormat) : moment(new Date(value as string))
  if (!date.isValid()) throw notADate(value, 'value')
  return date.utc()[operation](duration, timeUnit).toISOString()
}
