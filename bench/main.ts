import {availableParallelism, cpus} from 'node:os'
import {parseArgs} from 'node:util'
import {type Check, GROWTH_CHECKS} from './growth.js'
import {onCall} from './on-call.js'
import {measureSpeed, type Speed} from './speed.js'
import {TOPOLOGIES, type Topology} from './subject.js'
import {tables} from './tables.js'
import {testing} from './testing.js'
import {tracing} from './tracing.js'
import {recovery, slowService} from './waiting.js'

// npm run bench -- [--topology regular,hypervisor,redis] [--only speed,items,loop,full,soak,upload,slow-service,recovery,tables,on-call,testing,tracing] [--seconds 8]
// With N8N_BIN naming an n8n executable, `speed` measures that too. Linux only: resources are read from /proc.

const CHECKS: typeof GROWTH_CHECKS = {
  ...GROWTH_CHECKS,
  'slow-service': slowService,
  recovery,
  tables,
  'on-call': onCall,
  testing,
  tracing,
}
const PARTS = ['speed', ...Object.keys(CHECKS)]
const {values: flags} = parseArgs({
  options: {
    topology: {type: 'string', default: 'regular'},
    only: {type: 'string', default: PARTS.join()},
    seconds: {type: 'string', default: '8'},
  },
})

function chosen<Name extends string>(flag: 'topology' | 'only', choices: readonly Name[]): Name[] {
  const names = flags[flag].split(',') as Name[]
  const wrong = names.find((name) => !choices.includes(name))
  if (wrong) throw new Error(`--${flag} takes ${choices.join(', ')}, not "${wrong}".`)
  return names
}

const rounded = (value: number): number => Number(value.toPrecision(3))

function printSpeed(own: Speed, peer: Speed | undefined): void {
  const rows = Object.entries(own).map(([figure, value]) => {
    const theirs = peer?.[figure]
    const ratio = theirs && (figure.endsWith('a second') ? value / theirs : theirs / value)
    return [figure, {baton: rounded(value), ...(ratio && {n8n: rounded(theirs), 'times better': rounded(ratio)})}]
  })
  console.table(Object.fromEntries(rows))
}

function printCheck({what, value, atMost}: Check): void {
  const holds = value <= atMost
  console.log(`${holds ? 'ok  ' : 'FAIL'} ${what}: ${rounded(value)} (at most ${atMost})`)
  if (!holds) process.exitCode = 1
}

const peers = new Map<Topology, Speed>()

/** n8n has no hypervisor, so its queue mode is the peer of both. */
async function peerSpeed(topology: Topology, program: string, seconds: number): Promise<Speed> {
  const theirs = topology === 'regular' ? topology : 'redis'
  const speed = peers.get(theirs) ?? (await measureSpeed({topology: theirs, n8n: program}, seconds))
  peers.set(theirs, speed)
  return speed
}

const [topologies, parts, seconds] = [chosen('topology', TOPOLOGIES), chosen('only', PARTS), Number(flags.seconds)]
if (!(seconds > 0)) throw new Error(`--seconds takes a positive number, not "${flags.seconds}".`)
// Exiting is what ends the servers that are still up.
process.on('SIGINT', () => process.exit(130))
console.log(`Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0]?.model}`)
for (const topology of topologies) {
  for (const part of parts) {
    console.log(`\n${topology}: ${part}`)
    const growth = CHECKS[part]
    const program = process.env.N8N_BIN
    if (growth) for (const check of await growth(topology, seconds)) printCheck(check)
    else
      printSpeed(
        await measureSpeed({topology}, seconds),
        program ? await peerSpeed(topology, program, seconds) : undefined,
      )
  }
}
