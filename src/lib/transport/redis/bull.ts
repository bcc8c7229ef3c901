import Bull from 'bull'
import type {RedisSettings} from '../../config/transports.js'
import type {Job} from '../job-queue.js'
import type {Connection} from './connection.js'

/** Two steps of Bull's own processing loop, which its type declarations leave out. Its version is pinned. */
export interface BullQueue extends Bull.Queue<Job> {
  /** Takes and locks the next waiting job in one script, without blocking. */
  moveToActive(): Promise<Bull.Job<Job> | null>
  /** Fails the active jobs that had no lock at the previous call either. */
  moveUnlockedJobsToWait(): Promise<void>
}

/** Bull borrows the command connection. It would ask for others only to block or to subscribe, and does neither here. */
export function openBull(connection: Connection, settings: RedisSettings): BullQueue {
  const options: Bull.QueueOptions & {skipVersionCheck: boolean} = {
    prefix: connection.prefix,
    createClient: () => connection.client,
    skipVersionCheck: true,
    defaultJobOptions: {removeOnComplete: true, removeOnFail: true},
    settings: {maxStalledCount: 0, lockDuration: settings.lockDurationMs, stalledInterval: settings.stalledIntervalMs},
  }
  // Not n8n's "jobs", so that the two never take each other's work from a shared Redis.
  const bull = new Bull<Job>('baton-jobs', options) as BullQueue
  // Bull defines its scripts when this is first read. A pipeline that was open by then would lack them, and ioredis crashes.
  void bull.client
  return bull
}
