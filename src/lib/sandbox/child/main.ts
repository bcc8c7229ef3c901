// The entry point of a sandbox process.
import {writeFileSync} from 'node:fs'
import {readLines} from '../../support/lines.js'
import {leaveSignalsToParent} from '../../support/parent.js'
import type {ChildOptions} from '../protocol.js'
import {Server} from './server.js'
import {startWatchdog} from './start-watchdog.js'
import {Turns} from './turns.js'

const {parentPid, allowedBuiltins, holdsClock} = JSON.parse(process.argv[2] as string) as ChildOptions
const turns = new Turns()

startWatchdog(turns, parentPid)

const server = new Server(turns, allowedBuiltins, (text) => writeFileSync(1, text), holdsClock)
readLines(process.stdin, (lines) => server.receive(lines))
process.stdin.on('close', () => process.exit())

// Promises that workflow code leaves rejected are its own affair.
process.on('unhandledRejection', () => {})
leaveSignalsToParent('SIGINT', 'SIGTERM')
