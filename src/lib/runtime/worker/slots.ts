import {getHeapStatistics} from 'node:v8'
import type {Clock} from '../../support/clock.js'
import {EVERY_SECOND} from '../../support/duty.js'
import type {Job} from '../../transport/job-queue.js'
import type {Messages} from '../../transport/messages.js'
import {MAX_IN_PROCESS} from '../admission/limits.js'

/** A wait lends its slot at the second tick that it sees, so a quick call lends nothing. */
const TICK_MS = 10
/** What one waiting execution is reckoned to need of the heap, with its socket and some items. */
const BYTES_A_WAIT = 256 * 1024
/** A process that gets through its slots once in this time holds jobs mostly to wait for their commits. */
const BRISK_MS = 100
/** It then takes this many times as many, so that more of them share each commit. */
const BRISK_FACTOR = 3
const APART = Symbol('apart')

export interface SlotParts {
  /** How many jobs the process works on at once. */
  readonly size: number
  /** Set where the operator has chosen the size, which then bounds the jobs that the process holds. */
  readonly isFirm: boolean
  readonly clock: Clock
  readonly messages: Messages
  /** Tells the queue how many jobs the process may hold. */
  resize(concurrency: number): void
}

interface Wait {
  ticks: number
}

/**
 * Bounds the work that a process does, rather than the executions that it holds: one that waits for a service or a
 * short Wait lends its slot. So that no workflow can fill the process that way, each may take as many places for waiting
 * as are still free, which is half of them for the first.
 */
export class Slots {
  private readonly unlent = new Set<Wait>()
  private readonly waitsByWorkflow = new Map<string, number>()
  /** For each workflow, and for the jobs that run apart: how to queue again each job that had no room, by execution. */
  private readonly setAside = new Map<string | typeof APART, Map<string, () => void>>()
  private waits = 0
  private maxWaits = MAX_IN_PROCESS
  private offered: number
  private isTicking = false
  private toldAt = Number.NEGATIVE_INFINITY
  private hasJobApart = false
  /** How many jobs have ended since the pace was last judged. */
  private ended = 0
  private isBrisk = false

  constructor(private readonly parts: SlotParts) {
    this.offered = parts.size
  }

  /** Runs a job if there is room for it. If not, it is queued again when there is; the leader's sweep would do so too. */
  async take(job: Job, run: () => Promise<unknown>, queueAgain: () => void): Promise<void> {
    if (job.runsApart && this.hasJobApart) return this.putAside(APART, job, queueAgain)
    if (!this.hasRoomFor(job.workflowId)) return this.putAside(job.workflowId, job, queueAgain)
    if (!job.runsApart) return run().then(() => this.noteEnd())
    this.hasJobApart = true
    await run().finally(() => {
      this.hasJobApart = false
      this.bringBack(APART)
    })
  }

  /** Gives the function that ends the wait. */
  noteWait(workflowId: string): () => void {
    if (this.parts.isFirm) return () => {}
    const wait: Wait = {ticks: 0}
    this.unlent.add(wait)
    this.count(workflowId, 1)
    return () => {
      this.unlent.delete(wait)
      this.count(workflowId, -1)
      if (this.setAside.size > 0 && this.hasRoomFor(workflowId)) this.bringBack(workflowId)
    }
  }

  private hasRoomFor(workflowId: string): boolean {
    return (this.waitsByWorkflow.get(workflowId) ?? 0) < Math.max(this.parts.size, this.maxWaits - this.waits)
  }

  private count(workflowId: string, change: 1 | -1): void {
    const waits = (this.waitsByWorkflow.get(workflowId) ?? 0) + change
    if (waits > 0) this.waitsByWorkflow.set(workflowId, waits)
    else this.waitsByWorkflow.delete(workflowId)
    this.waits += change
    this.tickSoon()
  }

  private noteEnd(): void {
    if (!this.parts.isFirm && this.ended++ === 0 && !this.isBrisk) this.judgePaceSoon()
  }

  private judgePaceSoon(): void {
    this.parts.clock.after(BRISK_MS, () => {
      this.isBrisk = this.ended >= this.parts.size
      this.ended = 0
      if (this.isBrisk) this.judgePaceSoon()
      this.offer()
    })
  }

  private tickSoon(): void {
    if (this.isTicking) return
    this.isTicking = true
    this.parts.clock.after(TICK_MS, () => this.tick())
  }

  private tick(): void {
    this.isTicking = false
    for (const wait of this.unlent) if (++wait.ticks >= 2) this.unlent.delete(wait)
    if (this.unlent.size > 0) this.tickSoon()
    this.offer()
  }

  private offer(): void {
    const concurrency = this.parts.size * (this.isBrisk ? BRISK_FACTOR : 1) + this.waits - this.unlent.size
    if (concurrency === this.offered) return
    const {heap_size_limit: limit, used_heap_size: used} = getHeapStatistics()
    this.maxWaits = used > limit / 2 ? 0 : Math.min(MAX_IN_PROCESS, limit / BYTES_A_WAIT)
    this.offered = concurrency
    this.parts.resize(concurrency)
  }

  private putAside(line: string | typeof APART, {executionId, workflowId}: Job, queueAgain: () => void): void {
    const {clock, messages} = this.parts
    this.setAside.set(line, (this.setAside.get(line) ?? new Map()).set(executionId, queueAgain))
    if (line === APART || clock.monotonic() - this.toldAt < EVERY_SECOND / 10) return
    this.toldAt = clock.monotonic()
    messages.broadcast({type: 'jobs-set-aside', workflowId})
  }

  private bringBack(line: string | typeof APART): void {
    const jobs = this.setAside.get(line)
    const [executionId, queueAgain] = jobs?.entries().next().value ?? []
    if (executionId) jobs?.delete(executionId)
    if (jobs?.size === 0) this.setAside.delete(line)
    queueAgain?.()
  }
}
