// The entry point of a sandbox process.
import {writeFileSync} from 'node:fs'
import {getHeapStatistics} from 'node:v8'
import {Worker} from 'node:worker_threads'
import {readLines} from '../../support/lines.js'
import {leaveSignalsToParent} from '../../support/parent.js'
import type {ChildOptions} from '../protocol.js'
import {Server} from './server.js'
import {Turns} from './turns.js'
import type {WatchdogData} from './watchdog.js'

const {parentPid, allowedBuiltins} = JSON.parse(process.argv[2] as string) as ChildOptions
const turns = new Turns()

const maxResidentBytes = 2 * getHeapStatistics().heap_size_limit + 128 * 2 ** 20
const workerData: WatchdogData = {memory: turns.memory, parentPid, maxResidentBytes}
// With streams of its own the thread leaves `process.stdout` unopened, and so our writes to it stay blocking.
new Worker(new URL('watchdog.js', import.meta.url), {workerData, stdout: true, stderr: true}).on('error', (error) => {
  throw error
})

const server = new Server(turns, allowedBuiltins, (text) => writeFileSync(1, text))
readLines(process.stdin, (lines) => server.receive(lines))
process.stdin.on('close', () => process.exit())

// Promises that workflow code leaves rejected are its own affair.
process.on('unhandledRejection', () => {})
leaveSignalsToParent('SIGINT', 'SIGTERM')
