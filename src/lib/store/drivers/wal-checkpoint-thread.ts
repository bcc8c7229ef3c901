// The thread that `WalCheckpointer` starts. It ends once it has had nothing to do for a while.
import {setTimeout as sleep} from 'node:timers/promises'
import {parentPort, workerData} from 'node:worker_threads'
import Sqlite from 'better-sqlite3'
import {type CheckpointTask, checkpoint, LOOK_EVERY_MS, needsCheckpoint} from './wal-checkpointer.js'

const IDLE_MS = 10_000
/** How long a restart may hold writers up while it waits for readers. */
const RESTART_TIMEOUT_MS = 50

const {file, truncates} = workerData as CheckpointTask
const connection = new Sqlite(file, {fileMustExist: true, timeout: RESTART_TIMEOUT_MS})
connection.pragma('synchronous = NORMAL')

/** Says whether it copied all that was there when it began. A long reader, such as a backup, prevents that. */
function copyBesideWriters(): boolean {
  const {log, checkpointed} = checkpoint(connection, 'PASSIVE')
  return log > 0 && checkpointed === log
}

async function keepLogShort(): Promise<void> {
  for (let neededAt = performance.now(); performance.now() - neededAt < IDLE_MS; await sleep(LOOK_EVERY_MS)) {
    if (!needsCheckpoint(connection)) continue
    neededAt = performance.now()
    // Only a restart lets the log start over. It shuts writers out, so two rounds first leave it little to copy.
    if (copyBesideWriters() && copyBesideWriters()) checkpoint(connection, 'RESTART')
  }
}

function emptyLog(): void {
  copyBesideWriters()
  if (checkpoint(connection, 'TRUNCATE').log === 0) parentPort?.postMessage('emptied')
}

if (truncates) emptyLog()
else await keepLogShort()
connection.close()
