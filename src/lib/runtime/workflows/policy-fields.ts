import {RECOVERY_MODES, type RecoveryMode} from '../../config/executions.js'
import {BatonError} from '../../support/errors.js'

// What a policy's fields may hold. Each reader refuses a wrong value by `name`, which is a flag's or a field's.

/** The largest that the database's columns hold. */
const MAX_COUNT = 2 ** 31 - 1
const COUNT = `a whole number from 1 to ${MAX_COUNT}`
const MAX_QUOTED = 40

/** The first spelling is the one that is shown. */
const PERIODS: readonly {readonly ms: number; readonly spellings: readonly string[]}[] = [
  {ms: 1000, spellings: ['s', 'sec', 'second']},
  {ms: 60_000, spellings: ['m', 'min', 'minute']},
  {ms: 3_600_000, spellings: ['h', 'hr', 'hour']},
]

export interface Rate {
  readonly rateCount: number
  readonly rateMs: number
}

function isCount(value: unknown): value is number {
  return typeof value === 'number' && Number.isInteger(value) && value >= 1 && value <= MAX_COUNT
}

function wrong(name: string, expected: string, value: unknown): BatonError {
  const json = JSON.stringify(value)
  const quoted = json.length > MAX_QUOTED ? `${json.slice(0, MAX_QUOTED)}…` : json
  return new BatonError('invalid', 'wrong-policy', `${name} must be ${expected}, not ${quoted}.`)
}

export function readConcurrency(value: unknown, name: string): number {
  if (!isCount(value)) throw wrong(name, COUNT, value)
  return value
}

export function readRate(value: unknown, name: string): Rate {
  const [, digits, unit = ''] = (typeof value === 'string' && /^(\d+) ?\/ ?([a-z]+)$/i.exec(value.trim())) || []
  const rateCount = Number(digits)
  const period = PERIODS.find(({spellings}) => spellings.includes(unit.toLowerCase()))
  if (!period || !isCount(rateCount)) throw wrong(name, `N/s, N/m or N/h, where N is ${COUNT}`, value)
  return {rateCount, rateMs: period.ms}
}

export function readRecovery(value: unknown, name: string): RecoveryMode {
  const mode = RECOVERY_MODES.find((each) => each === value)
  if (!mode) throw wrong(name, 'off, safe or always', value)
  return mode
}

export function writeRate({rateCount, rateMs}: Rate): string {
  return `${rateCount}/${PERIODS.find(({ms}) => ms === rateMs)?.spellings[0] ?? `${rateMs}ms`}`
}
