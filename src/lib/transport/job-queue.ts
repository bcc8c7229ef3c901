/** An envelope. What to run, and whether it is still due, is read from the execution's row. */
export interface Job {
  readonly executionId: string
  readonly workflowId: string
  /** With the execution's id, the job's identity: a job that the queue already holds is not added again. */
  readonly epoch: number
  /** From 1 to 1000. Lower runs first; among equals, workflows take turns, each in its order of arrival. */
  readonly priority: number
  /** Set on one that must not share a process with another such job. */
  readonly runsApart?: true
}

/** Finished jobs are not kept, so they are `absent`. */
export type JobStatus = 'waiting' | 'active' | 'absent'

export interface JobCounts {
  readonly waiting: number
  readonly active: number
  readonly completed: number
  readonly failed: number
}

/** Delivers a job at most once, and never retries: a half-run workflow is not safe to repeat. */
export interface JobQueue {
  /** Resolves when the queue holds the job. Rejects, rather than hangs, while the queue is away. */
  enqueue(job: Job): Promise<void>
  statusOf(jobs: readonly Job[]): Promise<JobStatus[]>
  counts(): Promise<JobCounts>
  /** `concurrency` may be `Infinity`. A process consumes at most once. */
  consume(options: {concurrency: number}, handle: (job: Job) => Promise<void>): void
  /** Changes how many jobs this process may hold. It gives back none that it has. */
  setConcurrency(concurrency: number): void
  /** Stops this process taking jobs, without waiting for those in hand. It may be called before `consume`. */
  pause(): Promise<void>
  resume(): Promise<void>
  /** Stops taking jobs and lets go of connections, without waiting for jobs in hand. Safe to call twice. */
  close(): Promise<void>
}

/** A job's identity. The epoch is part of it, or a job still in hand would swallow its own execution's resume. */
export function keyOf(job: Job): string {
  return `${job.executionId}:${job.epoch}`
}
