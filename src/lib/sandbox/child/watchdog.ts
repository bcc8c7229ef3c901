// A thread that does what the main thread cannot while workflow JavaScript holds it.
import {writeSync} from 'node:fs'
import {workerData} from 'node:worker_threads'
import {dieIfOrphaned} from '../../support/parent.js'
import {reportLine} from '../protocol.js'
import {PHASE, REPORTED, REPORTING, REQUEST} from './turns.js'

export interface WatchdogData {
  readonly memory: Int32Array
  readonly parentPid: number
  /** The heap limit does not cover typed arrays, so resident memory has a limit too. */
  readonly maxResidentBytes: number
}

const {memory, parentPid, maxResidentBytes} = workerData as WatchdogData
let lastSeen = 0

setInterval(() => {
  dieIfOrphaned(parentPid)
  const turn = Atomics.load(memory, PHASE)
  if (turn > 0 && turn === lastSeen && Atomics.compareExchange(memory, PHASE, turn, REPORTING) === turn) {
    writeSync(1, reportLine('busy', Atomics.load(memory, REQUEST)))
    Atomics.store(memory, PHASE, REPORTED)
    Atomics.notify(memory, PHASE)
  }
  lastSeen = turn
  if (turn !== 0 && process.memoryUsage.rss() > maxResidentBytes) {
    writeSync(2, 'out of memory')
    process.kill(process.pid, 'SIGKILL')
  }
}, 60)
