import {type Job, type JobCounts, type JobStatus, keyOf} from './job-queue.js'

export interface Entry {
  readonly job: Job
  readonly key: string
  status: 'waiting' | 'active'
  next: Entry | undefined
}

/** The waiting jobs of one priority, as a linked list that is never empty. */
interface Line {
  readonly priority: number
  first: Entry
  last: Entry
}

/** A queue's bookkeeping, for the process that holds it in memory. No step's cost grows with the backlog. */
export class JobLedger {
  private readonly entries = new Map<string, Entry>()
  /** The most urgent first. */
  private readonly lines: Line[] = []
  private readonly tally = {active: 0, completed: 0, failed: 0}

  add(job: Job): void {
    const key = keyOf(job)
    if (this.entries.has(key)) return
    const entry: Entry = {job, key, status: 'waiting', next: undefined}
    this.entries.set(key, entry)

    const place = this.lines.findLastIndex(({priority}) => priority <= job.priority)
    const line = this.lines[place]
    if (line?.priority === job.priority) {
      line.last.next = entry
      line.last = entry
    } else {
      this.lines.splice(place + 1, 0, {priority: job.priority, first: entry, last: entry})
    }
  }

  /** Makes the next waiting job active. */
  take(): Entry | undefined {
    const line = this.lines[0]
    if (!line) return undefined
    const entry = line.first
    if (entry.next) line.first = entry.next
    else this.lines.shift()
    // Or a job that runs for long would keep all its successors from being collected.
    entry.next = undefined
    entry.status = 'active'
    this.tally.active++
    return entry
  }

  /** Forgets an active job. */
  finish(key: string, outcome: 'completed' | 'failed'): void {
    this.entries.delete(key)
    this.tally.active--
    this.tally[outcome]++
  }

  statusOf(jobs: readonly Job[]): JobStatus[] {
    return jobs.map((job) => this.entries.get(keyOf(job))?.status ?? 'absent')
  }

  counts(): JobCounts {
    return {waiting: this.entries.size - this.tally.active, ...this.tally}
  }
}
