import type {FinalStatus} from '../../store/execution-row.js'
import type {ExecutionMode} from '../../workflow/items.js'

/** What one process has done since its last report, for `/metrics`. */
export interface Tally {
  /** The id of the workflow of each execution that started. */
  readonly started: string[]
  readonly ended: {workflowId: string; mode: ExecutionMode; status: FinalStatus; seconds: number}[]
  readonly calls: {method: string; status: number; path: string; workflowId: string; seconds: number}[]
  readonly jobs: {enqueued: number; completed: number; failed: number}
}

const empty = (): Tally => ({started: [], ended: [], calls: [], jobs: {enqueued: 0, completed: 0, failed: 0}})

/** With metrics off there is no `current` tally, and nothing is counted. */
export class Tallies {
  current: Tally | undefined

  constructor(isEnabled: boolean) {
    this.current = isEnabled ? empty() : undefined
  }

  /** The tally so far, unless nothing has happened. */
  take(): Tally | undefined {
    const tally = this.current
    if (!tally) return
    if (![tally.started.length, tally.ended.length, tally.calls.length, ...Object.values(tally.jobs)].some(Boolean))
      return
    this.current = empty()
    return tally
  }
}
