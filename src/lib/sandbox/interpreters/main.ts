// The entry point of an interpreter's process. Each line that it reads is a job, as JSON.
import {writeFileSync} from 'node:fs'
import {Socket} from 'node:net'
import {messageOf} from '../../support/errors.js'
import {readLines} from '../../support/lines.js'
import {leaveSignalsToParent} from '../../support/parent.js'
import {startWatchdog} from '../child/start-watchdog.js'
import {Turns} from '../child/turns.js'
import {type ChildOptions, type Report, reportLine} from '../protocol.js'

/** WebAssembly's memory never shrinks, so a process that has grown beyond this is replaced. */
const MAX_KEPT_BYTES = 512 * 2 ** 20

const {parentPid, language} = JSON.parse(process.argv[2] as string) as ChildOptions
const turns = new Turns()
startWatchdog(turns, parentPid)
leaveSignalsToParent('SIGINT', 'SIGTERM')
// Python's sockets would become WebSockets, past the proxy and the address filter.
Socket.prototype.connect = () => {
  throw new Error('Python cannot open connections')
}

const {open} = await (language === 'python' ? import('./python.js') : import('./sql.js'))
const interpret = await open()
const report = (type: Report, payload?: string): void => writeFileSync(1, reportLine(type, 0, payload))

function run(job: string): void {
  let outcome: [Report, string] = ['failed', '']
  turns.take(0, () => {
    try {
      outcome = ['done', interpret(job)]
    } catch (error) {
      outcome = ['failed', JSON.stringify(messageOf(error))]
    }
  })
  if (outcome[0] === 'failed' || process.memoryUsage.rss() > MAX_KEPT_BYTES) report('spent')
  report(...outcome)
}

readLines(process.stdin, (jobs) => jobs.forEach(run))
process.stdin.on('close', () => process.exit())
report('ready')
