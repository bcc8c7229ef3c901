import {type Job, type JobCounts, type JobStatus, keyOf} from './job-queue.js'

export interface Entry {
  readonly job: Job
  readonly key: string
  status: 'waiting' | 'active'
  next: Entry | undefined
}

/** One workflow's waiting jobs of one priority, as a linked list that is never empty. */
interface Line {
  first: Entry
  last: Entry
  /** The line whose turn comes after this one's. The lines of a priority form a ring. */
  next: Line
}

/** The lines of one priority, of which there is always at least one. */
interface Level {
  readonly priority: number
  readonly lines: Map<string, Line>
  /** The line that was served last, or has joined since. */
  back: Line
}

/** A queue's bookkeeping, for the process that holds it in memory. No step's cost grows with the backlog. */
export class JobLedger {
  private readonly entries = new Map<string, Entry>()
  /** The most urgent first. */
  private readonly levels: Level[] = []
  private readonly tally = {active: 0, completed: 0, failed: 0}

  add(job: Job): void {
    const key = keyOf(job)
    if (this.entries.has(key)) return
    const entry: Entry = {job, key, status: 'waiting', next: undefined}
    this.entries.set(key, entry)

    const place = this.levels.findLastIndex(({priority}) => priority <= job.priority)
    const level = this.levels[place]?.priority === job.priority ? this.levels[place] : undefined
    const line = level?.lines.get(job.workflowId)
    if (line) {
      line.last.next = entry
      line.last = entry
      return
    }
    const fresh = {first: entry, last: entry} as Line
    fresh.next = level?.back.next ?? fresh
    if (level) {
      level.back.next = fresh
      level.back = fresh
      level.lines.set(job.workflowId, fresh)
    } else {
      this.levels.splice(place + 1, 0, {priority: job.priority, lines: new Map([[job.workflowId, fresh]]), back: fresh})
    }
  }

  /** Makes the next waiting job active. */
  take(): Entry | undefined {
    const level = this.levels[0]
    if (!level) return undefined
    const line = level.back.next
    const entry = line.first
    if (entry.next) {
      line.first = entry.next
      level.back = line
    } else {
      level.back.next = line.next
      level.lines.delete(entry.job.workflowId)
      if (level.lines.size === 0) this.levels.shift()
    }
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
