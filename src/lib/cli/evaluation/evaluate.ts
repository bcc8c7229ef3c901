import type {ExecutionRecord} from '../../http/api/execution-record.js'
import {isFinal} from '../../store/execution-row.js'
import type {Json, JsonObject} from '../../support/json.js'
import {type ApiClient, path} from '../api/client.js'
import {patiently, poll} from '../api/waiting.js'
import {failureOf, outputOf} from '../execution/outcome.js'
import {stopOne} from '../execution/stopping.js'
import type {Case} from './cases.js'

const MAX_SHOWN = 200

export interface CaseResult {
  readonly name: string
  /** `failed` is a wrong output, and `error` a run that gave none. */
  readonly outcome: 'passed' | 'failed' | 'error'
  readonly message?: string
  readonly executionId: string
  readonly durationMs: number
  readonly expected: JsonObject[]
  readonly actual?: JsonObject[]
}

export interface EvaluationOptions {
  readonly concurrency: number
  /** In seconds. */
  readonly timeout: number
}

/** Runs the cases on a workflow's draft, and gives their results in the order of the cases. */
export async function evaluate(
  api: ApiClient,
  workflowId: string,
  cases: readonly Case[],
  options: EvaluationOptions,
): Promise<CaseResult[]> {
  const results: CaseResult[] = []
  const due = cases.entries()
  const work = async (): Promise<void> => {
    for (const [index, each] of due) results[index] = await runCase(api, workflowId, each, options.timeout)
  }
  await Promise.all(Array.from({length: options.concurrency}, work))
  return results
}

async function runCase(
  api: ApiClient,
  workflowId: string,
  {name, input, expected}: Case,
  timeout: number,
): Promise<CaseResult> {
  const request = {mode: 'evaluation', input, keep: true}
  const {executionId} = await api.post<{executionId: string}>(path`/workflows/${workflowId}/run`, request)
  const hasEnded = async (): Promise<boolean> =>
    isFinal((await api.get<ExecutionRecord>(path`/executions/${executionId}`)).status)
  const isLate = !(await poll(hasEnded, 1000 * timeout)) && (await stopOne(api, executionId)).stopped
  const execution = await patiently(() => api.execution(executionId))
  const {startedAt, stoppedAt} = execution
  const facts = {
    executionId,
    durationMs: startedAt && stoppedAt ? Date.parse(stoppedAt) - Date.parse(startedAt) : 0,
    expected,
  }
  const failure = isLate ? `It had not ended after ${timeout} s, and was stopped` : failureOf(execution)
  if (failure) return {name, outcome: 'error', message: failure, ...facts}
  const actual = outputOf(execution)
  const message = firstDifference(expected, actual, 'output')
  return {name, outcome: message ? 'failed' : 'passed', message, ...facts, actual}
}

/** The order of keys does not count. */
function firstDifference(expected: Json | undefined, actual: Json | undefined, place: string): string | undefined {
  if (expected === actual) return undefined
  const isList = Array.isArray(expected)
  if (
    !expected ||
    !actual ||
    typeof expected !== 'object' ||
    typeof actual !== 'object' ||
    isList !== Array.isArray(actual)
  ) {
    const show = (value: Json | undefined): string => JSON.stringify(value)?.slice(0, MAX_SHOWN) ?? 'nothing'
    return `${place}: expected ${show(expected)}, got ${show(actual)}`
  }
  const [wanted, found] = [new Map(Object.entries(expected)), new Map(Object.entries(actual))]
  for (const key of new Set([...wanted.keys(), ...found.keys()])) {
    const difference = firstDifference(wanted.get(key), found.get(key), isList ? `${place}[${key}]` : `${place}.${key}`)
    if (difference) return difference
  }
  return undefined
}
