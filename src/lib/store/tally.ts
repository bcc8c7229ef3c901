import type {RunData} from '../workflow/items.js'
import {tokensOf} from '../workflow/tokens.js'
import {type FinalStatus, isFailed} from './execution-row.js'

/** What is counted of an execution that has ended. */
export interface EndedRun {
  readonly workflowId: string
  readonly status: FinalStatus
  readonly at: number
  /** Its running time. Only its owner knows that, and its node runs. */
  readonly durationMs?: number
  readonly runData?: RunData
  /** Node runs that started before this were counted with an earlier attempt. */
  readonly attemptedAt?: number
}

type Stored = [
  runs: number,
  failed: number,
  canceled: number,
  tokens: number,
  durations: [ms: number, runs: number][],
  nodes: [name: string, ms: number][],
]

/** The sums of some executions of one workflow. Tallies can be added up, so none of the executions has to be kept. */
export class Tally {
  runs = 0
  failed = 0
  canceled = 0
  tokens = 0
  /** The time that each node has taken in all. */
  readonly nodeMs = new Map<string, number>()
  /** How many runs took each time, to two digits. */
  private readonly durations = new Map<number, number>()

  add({status, durationMs, runData, attemptedAt = 0}: EndedRun): this {
    this.runs++
    if (isFailed(status)) this.failed++
    else if (status === 'canceled') this.canceled++
    if (durationMs !== undefined) increase(this.durations, toTwoDigits(durationMs), 1)
    for (const node in runData) {
      for (const run of runData[node] ?? []) {
        if (run.startTime < attemptedAt) continue
        if (run.executionTime > 0) increase(this.nodeMs, node, run.executionTime)
        const used = tokensOf(node, run)
        if (used) this.tokens += used.input + used.output
      }
    }
    return this
  }

  /** Takes in what `encode` gave. */
  merge(text: string): this {
    const [runs, failed, canceled, tokens, durations, nodes] = JSON.parse(text) as Stored
    this.runs += runs
    this.failed += failed
    this.canceled += canceled
    this.tokens += tokens
    for (const [ms, count] of durations) increase(this.durations, ms, count)
    for (const [name, ms] of nodes) increase(this.nodeMs, name, ms)
    return this
  }

  encode(): string {
    const {runs, failed, canceled, tokens, durations, nodeMs} = this
    return JSON.stringify([runs, failed, canceled, tokens, [...durations], [...nodeMs]] satisfies Stored)
  }

  /** The time within which this percentage of the timed runs ended. */
  percentileMs(percent: number): number | undefined {
    const sorted = [...this.durations].sort(([a], [b]) => a - b)
    let rank = (percent * sorted.reduce((sum, [, count]) => sum + count, 0)) / 100
    for (const [ms, count] of sorted) {
      rank -= count
      if (rank <= 0) return ms
    }
    return undefined
  }
}

function increase<Key>(sums: Map<Key, number>, key: Key, amount: number): void {
  sums.set(key, (sums.get(key) ?? 0) + amount)
}

function toTwoDigits(ms: number): number {
  return ms < 100 ? Math.max(0, Math.round(ms)) : Number(ms.toPrecision(2))
}
