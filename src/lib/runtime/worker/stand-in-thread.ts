// The thread that `StandIn` starts. It loads and opens the database only once it is needed.

import {writeSync} from 'node:fs'
import {setTimeout as sleep} from 'node:timers/promises'
import {workerData} from 'node:worker_threads'
import type {Database} from '../../store/database.js'
import {beat} from '../../store/queries/owners.js'
import {createLogger} from '../../support/log.js'
import {PULSE_FD} from '../../transport/ipc/frame-channel.js'
import {BEATS, LOOK_EVERY_MS, type StandInOptions, TURNS} from './stand-in.js'

const OVERDUE_MS = 1500
/** An event loop that has been held up for longer than this is not coming back. */
const STUCK_MS = 15 * 60_000

const {database: settings, ownerId, isSupervised, counters} = workerData as StandInOptions
let database: Database | undefined

/** Gives a function that says for how long the counter has stood still. */
function watch(place: number): () => number {
  let last = {count: Atomics.load(counters, place), at: performance.now()}
  return () => {
    const count = Atomics.load(counters, place)
    if (count !== last.count) last = {count, at: performance.now()}
    return performance.now() - last.at
  }
}

async function sendBeat(): Promise<void> {
  const {openDatabase} = await import('../../store/open.js')
  database ??= await openDatabase(settings, createLogger({level: 'silent', format: 'text'}), {create: false})
  await database.write(() => beat(ownerId))
}

const [sinceTurn, sinceBeat] = [watch(TURNS), watch(BEATS)]
for (;;) {
  await sleep(LOOK_EVERY_MS)
  const [heldUpMs, silentMs] = [sinceTurn(), sinceBeat()]
  if (silentMs < OVERDUE_MS || heldUpMs > STUCK_MS) continue
  if (isSupervised) writeSync(PULSE_FD, '.')
  // A database that is away is the main thread's to report.
  await sendBeat().catch(() => {})
}
