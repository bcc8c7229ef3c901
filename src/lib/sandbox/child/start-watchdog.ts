import {getHeapStatistics} from 'node:v8'
import {Worker} from 'node:worker_threads'
import type {Turns} from './turns.js'
import type {WatchdogData} from './watchdog.js'

export function startWatchdog({memory}: Turns, parentPid: number): void {
  const maxResidentBytes = 2 * getHeapStatistics().heap_size_limit + 128 * 2 ** 20
  const workerData: WatchdogData = {memory, parentPid, maxResidentBytes}
  // With streams of its own the thread leaves `process.stdout` unopened, and so our writes to it stay blocking.
  new Worker(new URL('watchdog.js', import.meta.url), {workerData, stdout: true, stderr: true}).on('error', (error) => {
    throw error
  })
}
