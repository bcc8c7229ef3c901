import {DateTime} from 'luxon'
import {z} from 'zod'
import type {RequestBody} from '../../engine/trigger.js'
import {isJsonObject, type Json, type JsonObject, parseJson, setOwn} from '../../support/json.js'
import type {BinaryData, Item} from '../../workflow/items.js'
import {type Field, fieldId} from './form.js'
import {cleanMarkup} from './markup.js'

/** What was sent for one field. */
export interface Answer {
  readonly field: Field
  /** Whether the post named the field at all. */
  readonly isSent: boolean
  /** Without blanks. */
  readonly values: readonly string[]
  readonly files: readonly BinaryData[]
  /** Whether the page that was sent had asked for it to be given again. */
  readonly wasLost?: boolean
}

/** What an answer in text is checked against. */
export type Rules = Pick<Field, 'type' | 'isRequired' | 'choices' | 'selections'>

/** Of the hidden input by which a page remembers that a field's answer must be given again. */
export const lostName = (id: string): string => `lost-${id}`

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i
const isoDate = z.iso.date()

/** `positions` says where each field stood on the page that was sent, if not where it stands now. */
export function answersIn({json, files}: RequestBody, fields: readonly Field[], positions?: number[]): Answer[] {
  return fields.map((field, index) => {
    const id = fieldId(positions?.[index] ?? index)
    const sent = isJsonObject(json) ? json[id] : undefined
    const texts = [sent ?? []].flat().map(String)
    return {
      field,
      isSent: sent !== undefined,
      values: valuesIn(texts, field),
      wasLost: isJsonObject(json) && lostName(id) in json,
      files: field.type === 'file' ? files.flatMap((file) => (file.field === id ? file.binary : [])) : [],
    }
  })
}

export function valuesIn(texts: readonly string[], rules: Rules): string[] {
  return texts.flatMap((text) => unpack(text, rules)).filter(Boolean)
}

/** Scripts written for n8n's page send the ticked choices as one JSON list. */
function unpack(text: string, {type, choices}: Rules): string[] {
  if (type === 'text' || type === 'number' || type === 'email') return [text.trim()]
  const list = (type === 'checkbox' || type === 'radio') && !choices.includes(text) && parseJson(text)
  return Array.isArray(list) ? list.map(String) : [text]
}

/** Commas separate the names, and may also be part of one. The longest choice that fits is taken. */
export function choicesNamed(list: string, choices: readonly string[]): string[] {
  const partsOf = (text: string): string[] => text.split(',').map((part) => part.trim())
  const parts = partsOf(list)
  const candidates = choices
    .map((choice) => ({choice, own: partsOf(choice)}))
    .sort((a, b) => b.own.length - a.own.length)
  const named: string[] = []
  for (let at = 0; at < parts.length; ) {
    const match = candidates.find(({own}) => own.every((part, offset) => part === parts[at + offset]))
    if (match) named.push(match.choice)
    at += match?.own.length ?? 1
  }
  return named
}

/** What is wrong with an answer, in words for whoever gave it. */
export function problemWith({field, values, files}: Answer): string | undefined {
  if (field.type === 'html') return undefined
  return field.type === 'file' ? problemWithFiles(field, files) : problemWithValues(field, values)
}

export function problemWithValues(field: Rules, values: readonly string[]): string | undefined {
  if (field.isRequired && !values.some((value) => value.trim())) return 'This field is required.'
  if (field.type === 'checkbox') return problemWithTicks(field, values)
  const [value] = values
  if (value === undefined) return undefined
  if (values.length > 1) return 'Give only one answer.'
  switch (field.type) {
    case 'number':
      return problemWithNumber(value)
    case 'email':
      return z.regexes.html5Email.test(value) ? undefined : 'Enter an email address.'
    case 'date':
      return isoDate.safeParse(value).success ? undefined : 'Enter a date as year-month-day, such as 2030-12-31.'
    case 'dropdown':
    case 'radio':
      return field.choices.includes(value) ? undefined : 'Choose one of the listed options.'
    default:
      return undefined
  }
}

function problemWithNumber(text: string): string | undefined {
  if (!DECIMAL.test(text) || !Number.isFinite(Number(text))) return 'Enter a number.'
  const digitsOf = (decimal: string): string => /[1-9](\d*[1-9])?/.exec(decimal.replace(/e.*|\./gi, ''))?.[0] ?? ''
  const isExact = digitsOf(text) === digitsOf(Number(text).toExponential())
  return isExact ? undefined : 'This number is too long to be kept exactly. Enter at most 15 digits.'
}

function problemWithTicks(field: Rules, values: readonly string[]): string | undefined {
  const {choices, selections} = field
  if (values.some((value) => !choices.includes(value))) return 'Choose only among the listed options.'
  const count = new Set(values).size
  return count > 0 && (count < selections.min || count > selections.max) ? selectionRule(field) : undefined
}

export function selectionRule({selections: {min, max}}: Rules): string | undefined {
  if (max === Number.POSITIVE_INFINITY) return undefined
  return `Choose ${min === max ? `exactly ${max}` : min > 0 ? `from ${min} to ${max}` : `at most ${max}`}.`
}

function problemWithFiles({isRequired, takesManyFiles, accepts}: Field, files: Answer['files']): string | undefined {
  if (isRequired && files.length === 0) return 'Choose a file.'
  if (!takesManyFiles && files.length > 1) return 'Choose only one file.'
  const isAccepted = ({fileName = '', mimeType}: BinaryData): boolean =>
    accepts.some((kind) => {
      if (kind.startsWith('.')) return fileName.toLowerCase().endsWith(kind)
      return kind.endsWith('/*') ? mimeType.startsWith(kind.slice(0, -1)) : mimeType === kind
    })
  return accepts.length === 0 || files.every(isAccepted) ? undefined : `Choose a file of type ${accepts.join(', ')}.`
}

/** For answers that have no problems. `circumstances` are further fields of the item. */
export function itemOf(answers: readonly Answer[], circumstances: JsonObject): Item {
  const kept = answers.filter(({field}) => field.type !== 'html' || field.key)
  const json = objectOf([
    ...kept.map((answer) => [answer.field.key, jsonOf(answer)] as const),
    ...Object.entries(circumstances),
  ])
  const binary: Record<string, BinaryData> = {}
  for (const {field, files} of answers) {
    for (const [index, file] of files.entries()) {
      let name = `${field.key.replace(/\W/g, '_')}${files.length > 1 ? `_${index}` : ''}`
      // Labels without Latin letters all come out as underscores, and no file may replace another.
      while (name in binary) name += '_'
      binary[name] = file
    }
  }
  return Object.keys(binary).length > 0 ? {json, binary} : {json}
}

/** Of entries with one key the last keeps it, as in n8n, and the others are numbered: `Name_1`, `Name_2`. */
function objectOf(entries: readonly (readonly [string, Json | undefined])[]): JsonObject {
  const lastWith = new Map(entries.map(([key], index) => [key, index]))
  const json: JsonObject = {}
  for (const [index, [key, value]] of entries.entries()) {
    let name = key
    if (lastWith.get(key) !== index) {
      for (let number = 1; lastWith.has(name) || Object.hasOwn(json, name); number++) name = `${key}_${number}`
    }
    setOwn(json, name, value)
  }
  return json
}

function jsonOf({field, isSent, values, files}: Answer): Json {
  if (field.type === 'html') return cleanMarkup(field.preset)
  if (field.type === 'file') {
    const described = files.map(({fileName, mimeType, bytes}) => ({
      filename: fileName,
      mimetype: mimeType,
      size: bytes,
    }))
    return field.takesManyFiles && files.length > 0 ? described : (described[0] ?? null)
  }
  if (!isSent) return null
  if (field.type === 'checkbox') return [...new Set(values)]
  if (field.type === 'number') return values.length > 0 ? Number(values[0]) : null
  const [value = ''] = values
  return value && field.dateFormat ? formatted(value, field.dateFormat) : value
}

/** In n8n, these formats spell the month `mm`, which is Luxon's minute. */
function formatted(isoText: string, format: string): string {
  const date = DateTime.fromISO(isoText, {zone: 'UTC'})
  return date.set({minute: date.month}).toFormat(format)
}
