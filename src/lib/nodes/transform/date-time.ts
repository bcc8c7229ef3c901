import {DateTime} from 'luxon'
import type {MomentInput} from 'moment-timezone'
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {copyFields, type Json} from '../../support/json.js'
import {defineNode, defineVersions} from '../define-node.js'
import {mapItems} from '../shared/each-item.js'
import {flag, missing, text} from '../shared/parameters.js'
import {moment, notADate, TIME_UNITS, timestampOf} from './dates.js'
import {legacyDateTime} from './legacy-date-time.js'

const unit = z.enum(['year', 'month', 'week', 'day', 'hour', 'minute', 'second', 'millisecond'])
/** No default, because an expression that gives nothing differs from a parameter that was left empty. */
const date = z.unknown().optional()

const parameters = z.object({
  operation: z
    .enum([
      'addToDate',
      'extractDate',
      'formatDate',
      'getCurrentDate',
      'getTimeBetweenDates',
      'roundDate',
      'subtractFromDate',
    ])
    .default('getCurrentDate'),
  outputFieldName: z.coerce.string().optional(),
  includeTime: flag(true),
  magnitude: date,
  timeUnit: z.enum(TIME_UNITS).default('days'),
  duration: z.coerce.number().default(0),
  date,
  format: text('MM/dd/yyyy'),
  customFormat: text(),
  mode: z.enum(['roundDown', 'roundUp']).default('roundDown'),
  toNearest: unit.default('month'),
  to: unit.default('month'),
  startDate: date,
  endDate: date,
  units: z.array(unit).min(1).default(['day']),
  part: unit.default('month'),
  options: z
    .object({
      includeInputFields: flag(false),
      fromFormat: text(),
      isoString: flag(false),
      /** A zone's name for the current date; for formatting, whether to use the workflow's. */
      timezone: z.union([z.string(), z.boolean()]).nullish(),
    })
    .prefault({}),
})

type Parameters = z.output<typeof parameters>

interface Operation {
  /** The output field's usual name. */
  readonly field: string
  result(given: Parameters, zone: string, time: number): Json | undefined
}

const shift = (method: 'plus' | 'minus'): Operation => ({
  field: 'newDate',
  result: (given, zone) =>
    readDate(given, 'magnitude', {zone})
      [method]({[given.timeUnit]: given.duration})
      .toString(),
})

const OPERATIONS: Record<Parameters['operation'], Operation> = {
  addToDate: shift('plus'),
  subtractFromDate: shift('minus'),
  getCurrentDate: {
    field: 'currentDate',
    result({includeTime, options: {timezone}}, zone, time) {
      const now = DateTime.fromMillis(time).setZone((typeof timezone === 'string' && timezone) || zone)
      if (now.isValid) return (includeTime ? now : now.startOf('day')).toString()
      throw new NodeOperationError(`There is no time zone '${timezone}'`, {parameter: 'options.timezone'})
    },
  },
  formatDate: {
    field: 'formattedDate',
    result(given, zone) {
      if (given.date === null || given.date === undefined) return given.date
      const {timezone, fromFormat} = given.options
      const read = readDate(given, 'date', {zone, fromFormat, keepsOffset: !timezone})
      return read.toFormat(given.format === 'custom' ? given.customFormat : given.format)
    },
  },
  roundDate: {
    field: 'roundedDate',
    result(given, zone) {
      const read = readDate(given, 'date', {zone})
      if (given.mode === 'roundDown') return read.startOf(given.toNearest).toString()
      const next = read.plus({[given.to]: 1})
      return next.startOf(given.to).toString()
    },
  },
  getTimeBetweenDates: {
    field: 'timeDifference',
    result(given, zone) {
      const span = readDate(given, 'endDate', {zone}).diff(readDate(given, 'startDate', {zone}), given.units)
      return given.options.isoString ? span.toString() : {...span.toObject()}
    },
  },
  extractDate: {
    field: 'datePart',
    result: (given, zone) => readDate(given, 'date', {zone}).get(given.part === 'week' ? 'weekNumber' : given.part),
  },
}

const current = defineNode({
  type: 'n8n-nodes-base.dateTime',
  versions: [2],
  translate: (node) => ({date: '', startDate: '', endDate: '', ...node.parameters}),
  parameters,
  issues: (node) =>
    /^(addTo|subtractFrom)Date$/.test(`${node.parameters.operation}`) ? missing(node, 'magnitude') : [],
  run(context) {
    const {execution, clock} = context.host
    const items = mapItems(context, (item, index) => {
      const given = context.parameters.forItem(index)
      const {field, result} = OPERATIONS[given.operation]
      const json = {[given.outputFieldName ?? field]: result(given, execution.timezone, clock.now())}
      return given.options.includeInputFields ? {...item, json: copyFields(item.json, json)} : {json}
    })
    return {outputs: [items]}
  },
})

export const dateTime = defineVersions(current, legacyDateTime)

interface Reading {
  /** The workflow's time zone. */
  readonly zone: string
  readonly fromFormat?: string
  /** Leaves the date in the zone that its text names, rather than the workflow's. */
  readonly keepsOffset?: boolean
}

function readDate(given: Parameters, name: 'date' | 'magnitude' | 'startDate' | 'endDate', how: Reading): DateTime {
  const value = given[name]
  if (DateTime.isDateTime(value)) return value
  const {zone, fromFormat, keepsOffset} = how
  const timestamp = timestampOf(value, Boolean(fromFormat))
  const instant =
    timestamp === undefined && fromFormat
      ? DateTime.fromFormat(String(value), fromFormat, {zone})
      : DateTime.fromMillis(timestamp ?? moment(value as MomentInput).valueOf())
  const read = instant.setZone(keepsOffset ? zoneNamedIn(value) : zone)
  if (!read.isValid) throw notADate(value, name)
  return read
}

/** n8n sees only an offset east of Greenwich, and only its whole hours. */
function zoneNamedIn(value: unknown): string {
  const hours = typeof value === 'string' ? /\+(\d\d?)/.exec(value)?.[1] : undefined
  return hours ? `Etc/GMT-${Number(hours)}` : 'Etc/UTC'
}
