import {execFile} from 'node:child_process'
import {Console} from 'node:console'
import {PassThrough, Readable} from 'node:stream'
import {buffer} from 'node:stream/consumers'
import {setImmediate as nextTurn} from 'node:timers/promises'
import {fileURLToPath} from 'node:url'

export const BIN = fileURLToPath(new URL('../../bin/run.js', import.meta.url))

export interface Invocation {
  readonly args: string[]
  readonly env: Record<string, string | undefined>
  readonly cwd: string
  readonly stdin: string | Buffer
}

export interface Outcome {
  readonly code: number | null
  readonly stdout: string
  readonly stderr: string
}

/** Runs the real binary to its end, off a terminal. */
export function runBinary({args, env, cwd, stdin}: Invocation) {
  return new Promise<Outcome>((resolve) => {
    const child = execFile(process.execPath, [BIN, ...args], {env, cwd, maxBuffer: 2 ** 28}, (_, stdout, stderr) =>
      resolve({code: child.exitCode, stdout, stderr}),
    )
    child.stdin?.on('error', () => {}).end(stdin)
  })
}

let lastTurn: Promise<unknown> = Promise.resolve()

/**
 * Runs a built command in this process, which saves starting Node and loading baton. It borrows the process's
 * environment, folder and streams, so commands take turns. What would crash the binary rejects.
 */
export function runHere(invocation: Invocation): Promise<Outcome> {
  const outcome = lastTurn.then(() => takeTurn(invocation))
  lastTurn = outcome.catch(() => {})
  return outcome
}

async function takeTurn({args, env, cwd, stdin}: Invocation): Promise<Outcome> {
  const {run} = await import('@oclif/core')
  const [stdout, stderr] = [new PassThrough(), new PassThrough()]
  const printed = Promise.all([buffer(stdout), buffer(stderr)])
  const restorations = [
    enter(cwd),
    markListeners(['SIGINT', 'SIGTERM', 'exit']),
    replace(globalThis, {console: new Console(stdout, stderr)}),
    replace(process, {env: {...env}, stdin: Readable.from([Buffer.from(stdin)], {objectMode: false}), stdout, stderr}),
  ]
  let code: number
  try {
    await run(args, BIN)
    // The log is written at the end of a turn of the event loop.
    await nextTurn()
    code = Number(process.exitCode ?? 0)
  } finally {
    process.exitCode = undefined
    for (const restore of restorations) restore()
    for (const stream of [stdout, stderr]) stream.end()
  }
  const [out, err] = await printed
  return {code, stdout: `${out}`, stderr: `${err}`}
}

function enter(folder: string) {
  const before = process.cwd()
  process.chdir(folder)
  return () => process.chdir(before)
}

function replace(target: object, values: object) {
  const before = Object.keys(values).map((name) => [name, Object.getOwnPropertyDescriptor(target, name)])
  Object.defineProperties(target, Object.getOwnPropertyDescriptors(values))
  return () => Object.defineProperties(target, Object.fromEntries(before))
}

/** A command leaves its listeners to the end of its process, and here they would keep a signal from ending it. */
function markListeners(events: string[]) {
  const before = new Set(events.flatMap((event) => process.listeners(event)))
  return () => {
    for (const event of events) {
      for (const listener of process.listeners(event)) if (!before.has(listener)) process.off(event, listener)
    }
  }
}
