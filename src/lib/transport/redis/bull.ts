import Bull from 'bull'
import type {RedisSettings} from '../../config/transports.js'
import type {Job} from '../job-queue.js'
import type {Connection} from './connection.js'

/** Steps of Bull's own processing loop, which its type declarations leave out. Its version is pinned. */
export interface BullQueue extends Bull.Queue<Job> {
  readonly token: string
  /** Takes and locks the next waiting job in one script, without blocking. */
  moveToActive(): Promise<Bull.Job<Job> | null>
  /** Makes a job of what a script has fetched. */
  nextJobFromJobData(fields: Record<string, string> | undefined, id: string): Bull.Job<Job>
  /** Fails the active jobs that had no lock at the previous call either. */
  moveUnlockedJobsToWait(): Promise<void>
}

/** Removes an active job, and takes and locks the next waiting one, in one script. */
export async function finishAndTake(bull: BullQueue, job: Bull.Job<Job>): Promise<Bull.Job<Job> | null> {
  const [fields, id] = (await job.moveToCompleted(undefined, false, false)) || []
  return fields ? bull.nextJobFromJobData(fields, `${id}`) : null
}

/** Bull borrows the command connection. It would ask for others only to block or to subscribe, and does neither here. */
export function openBull(connection: Connection, settings: RedisSettings): BullQueue {
  const options: Bull.QueueOptions & {skipVersionCheck: boolean} = {
    prefix: connection.prefix,
    createClient: () => connection.client,
    skipVersionCheck: true,
    settings: {maxStalledCount: 0, lockDuration: settings.lockDurationMs, stalledInterval: settings.stalledIntervalMs},
  }
  // Not n8n's "jobs", so that the two never take each other's work from a shared Redis.
  const bull = new Bull<Job>('baton-jobs', options) as BullQueue
  // Bull defines its scripts when this is first read. A pipeline that was open by then would lack them, and ioredis crashes.
  void bull.client
  // Without this field, Bull throws and catches an error for every job.
  const makeJob = bull.nextJobFromJobData.bind(bull)
  bull.nextJobFromJobData = (fields, id) => makeJob(fields && Object.assign(fields, {stacktrace: '[]'}), id)
  return bull
}
