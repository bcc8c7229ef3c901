import {z} from 'zod'
import {isDeeperThan, isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import {suggestion} from '../../support/suggestion.js'
import {CaseFault, type KeyPath} from '../fault.js'
import type {Given} from '../types.js'

/** As for the input of an execution. */
const MAX_DEPTH = 250

/** Zod does not tell which keys it would have taken, so the issue's message carries them. */
const fields = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> =>
  z.strictObject(shape, {
    error: ({code}) => (code === 'unrecognized_keys' ? Object.keys(shape).join() : 'must be an object'),
  })

/** Takes the schema that fits a value's form, so that a fault is told by that one and not by all of a union's. */
const byForm = (choose: (value: unknown) => z.ZodType): z.ZodType =>
  z.unknown().check((context) => {
    context.issues.push(...((choose(context.value).safeParse(context.value).error?.issues ?? []) as never[]))
  })

const text = z.string('must be text')
const object = z.custom<JsonObject>(isJsonObject, 'must be an object')
const listOf = <Each extends z.ZodType>(each: Each): z.ZodArray<Each> => z.array(each, 'must be a list')
const named = <Each extends z.ZodType>(each: Each): z.ZodRecord<z.ZodString, Each> =>
  z.record(z.string(), each, 'must be an object')
const oneOrMany = (each: z.ZodType): z.ZodType => {
  const many = listOf(each)
  return byForm((value) => (Array.isArray(value) ? many : each))
}
const items = listOf(object)
const scalars = named(z.union([z.string(), z.number(), z.boolean()], 'must be text, a number, true or false'))

const httpCode = z.union([text, z.number()], 'must be a number').optional()
const errorDetails = fields({message: text, name: text.optional(), description: text.optional(), httpCode})
const failing = fields({error: byForm((value) => (isJsonObject(value) ? errorDetails : text))})
const branching = fields({outputs: listOf(items)})
const noMock = z.never('must be a list of items, such as [{"id": 1}], or have "error", "outputs" or "runs"')
const runSchemaFor = (value: unknown): z.ZodType => {
  if (!isJsonObject(value)) return Array.isArray(value) ? items : noMock
  return 'error' in value ? failing : 'outputs' in value ? branching : noMock
}
const runByRun = fields({runs: listOf(byForm(runSchemaFor))})
const mock = byForm((value) => (isJsonObject(value) && 'runs' in value ? runByRun : runSchemaFor(value)))

const INSTANT = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d))?$/
/** `Date` takes the 30th of February for a day in March. */
const isInstant = (time: string): boolean =>
  INSTANT.test(time) && Date.parse(time) >= 0 && z.iso.date().safeParse(time.slice(0, 10)).success

function isTimezone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', {timeZone}))
  } catch {
    return false
  }
}

const GIVEN = {
  trigger: text,
  input: oneOrMany(object),
  request: fields({method: text, headers: object, params: object, query: object, body: z.unknown()}).partial(),
  tool: text,
  mocks: named(mock),
  answers: named(oneOrMany(object.nullable())),
  pinned: z.boolean('must be true or false'),
  now: text.refine(isInstant, 'must be a time with its zone, such as "2030-03-01T12:00:00Z"'),
  timezone: text.refine(isTimezone, 'must be a time zone, such as "Europe/Berlin"'),
  executionId: text,
  variables: scalars,
  env: scalars,
  credentials: named(object),
  staticData: object,
  tables: named(items),
} satisfies Record<keyof Given, z.ZodType>

export interface NodeExpectation {
  readonly runs?: number
  readonly output?: JsonObject | JsonObject[]
  readonly outputs?: JsonObject[][]
  /** An object is held against the first item's, and a list against those of all items of all runs. */
  readonly parameters?: JsonObject | JsonObject[]
}

export interface Expectation {
  readonly status?: 'success' | 'error' | 'waiting'
  /** A part of the failure's message. */
  readonly error?: string
  readonly output?: JsonObject | JsonObject[]
  readonly response?: {readonly status?: number; readonly headers?: JsonObject; readonly body?: Json}
  readonly nodes?: Readonly<Record<string, NodeExpectation>>
  readonly staticData?: JsonObject
  readonly tables?: Readonly<Record<string, JsonObject[]>>
}

export interface Case extends Given {
  readonly name?: string
  readonly expect?: Expectation
}

const count = z.int('must be a whole number').min(0, 'must not be negative')
const nodeExpectation = fields({
  runs: count,
  output: oneOrMany(object),
  outputs: listOf(items),
  parameters: oneOrMany(object),
} satisfies Record<keyof NodeExpectation, z.ZodType>)
const expectation = fields({
  status: z.enum(['success', 'error', 'waiting'], 'must be "success", "error" or "waiting"'),
  error: text,
  output: oneOrMany(object),
  response: fields({status: count, headers: object, body: z.unknown()}).partial(),
  nodes: named(nodeExpectation.partial()),
  staticData: object,
  tables: named(items),
} satisfies Record<keyof Expectation, z.ZodType>)

const givenSchema = fields(GIVEN).partial()
const caseSchema = fields({name: text, ...GIVEN, expect: expectation.partial()}).partial()
const fileSchema = fields({
  workflow: z.union([text.min(1), object], "must be the path of a workflow's file, or the workflow itself"),
  cases: listOf(z.unknown()).min(1, 'holds no case'),
})

export const checkGiven = (value: unknown): Promise<Given> => check(givenSchema, value, 'The options')
export const checkCase = (value: unknown): Promise<Case> => check(caseSchema, value, 'The case')
export const checkTestFile = (value: unknown): Promise<{workflow: string | JsonObject; cases: unknown[]}> =>
  check(fileSchema, value, 'A test file')

/** Gives the value itself, since Zod's copy would lose a node that is called `__proto__`. */
async function check<T>(schema: z.ZodType, value: unknown, whole: string): Promise<T> {
  if (isDeeperThan(value as Json, MAX_DEPTH)) {
    throw new CaseFault('invalid-test', `${whole} is nested more than ${MAX_DEPTH} levels deep.`)
  }
  const issues = schema.safeParse(value).error?.issues ?? []
  // A misspelt key also leaves one missing, and says more.
  const issue = issues.find(({code}) => code === 'unrecognized_keys') ?? issues[0]
  if (!issue) return value as T
  const path = issue.path as KeyPath
  const place = path.length > 0 ? `"${path.join('.')}"` : whole
  if (issue.code !== 'unrecognized_keys') throw new CaseFault('invalid-test', `${place} ${issue.message}.`, {path})
  const [[key = ''], known] = [issue.keys, issue.message.split(',')]
  const hint = (await suggestion(key, known)) || ` It takes ${known.join(', ')}.`
  throw new CaseFault('unknown-key', `${place} has no key "${key}".${hint}`, {path: [...path, key]})
}
