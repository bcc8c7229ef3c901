import {messageOf} from '../../support/errors.js'
import {plain, style} from '../terminal/style.js'
import {duration} from '../terminal/wording.js'

/** A promise, and a proof that throws if it is not kept and otherwise says what it saw. */
export type Check<Subject> = readonly [name: string, prove: (subject: Subject) => Promise<string>]

export interface CheckResult {
  readonly name: string
  readonly passed: boolean
  readonly detail: string
  readonly durationMs: number
}

export function must(condition: unknown, otherwise: string): asserts condition {
  if (!condition) throw new Error(otherwise)
}

/** Runs the checks in turn. One that fails does not end the rest. */
export async function* runChecks<Subject>(
  checks: readonly Check<Subject>[],
  subject: Subject,
): AsyncGenerator<CheckResult> {
  for (const [name, prove] of checks) {
    const startedAt = Date.now()
    const outcome = await prove(subject).then(
      (detail) => ({passed: true, detail}),
      (error: unknown) => ({passed: false, detail: messageOf(error)}),
    )
    yield {name, ...outcome, durationMs: Date.now() - startedAt}
  }
}

export function checkLine({name, passed, detail, durationMs}: CheckResult): string {
  return `${passed ? style.green('✓') : style.red('✗')} ${name.padEnd(40)} ${style.dim(duration(durationMs).padStart(7))}  ${plain(detail)}`
}
