import type {RecoveryMode} from '../../config/executions.js'
import type {WorkflowSummary} from '../../http/api/operator.js'
import type {PolicyRecord} from '../../http/api/policies.js'
import type {Policy} from '../../runtime/workflows/policies.js'
import {readConcurrency, readRate, readRecovery, writeRate} from '../../runtime/workflows/policy-fields.js'
import {messageOf} from '../../support/errors.js'
import {wrongUsage} from '../bases/base-command.js'
import {columns, plain, style} from '../terminal/style.js'

export const CLEARING: readonly string[] = ['none', 'default']

const MEANINGS: Readonly<Record<RecoveryMode, string>> = {
  off: 'a lost execution ends crashed',
  safe: 'a lost execution goes on, unless an unrepeatable call is in doubt',
  always: 'a lost execution goes on, and repeats any call that is in doubt',
}

/** What the flags ask for, or nothing if none was given. */
export function changeFrom(flags: {readonly [Field in keyof Policy]?: string}): Partial<Policy> | undefined {
  const read = <T>(field: keyof Policy, reader: (text: string, name: string) => T): T | null | undefined => {
    const text = flags[field]
    if (text === undefined) return undefined
    try {
      return CLEARING.includes(text) ? null : reader(text, `--${field}`)
    } catch (error) {
      throw wrongUsage(`${messageOf(error)} To clear it, give "none".`)
    }
  }
  const change = {
    concurrency: read('concurrency', (text, name) => readConcurrency(/^\d+$/.test(text) ? Number(text) : text, name)),
    rate: read('rate', (text, name) => writeRate(readRate(text, name))),
    recovery: read('recovery', readRecovery),
  }
  return Object.values(change).some((value) => value !== undefined) ? change : undefined
}

export function policyLines(
  {id, name}: WorkflowSummary,
  {concurrency, rate, recovery, defaults}: PolicyRecord,
): string[] {
  const mode = recovery ?? defaults.recovery
  const rows = [
    [
      'Concurrency',
      `${concurrency ?? 'none'}`,
      concurrency ? 'the most that run at once' : "only the instance's limits apply",
    ],
    ['Rate', plain(rate ?? 'none'), rate ? 'the most that start in any such period' : 'executions start as they come'],
    ['Recovery', plain(mode), `${recovery ? '' : "the instance's BATON_RECOVERY: "}${MEANINGS[mode]}`],
  ] as const
  return [
    `${style.bold('Policy')}  ${plain(name, 60)} ${style.dim(`(${plain(id)})`)}`,
    ...columns(rows.map(([label, value, meaning]) => [style.dim(label), value, style.dim(meaning)])),
  ]
}
