import type {Readable} from 'node:stream'
import type {Program, SandboxRequest} from '../expressions/sandbox.js'

/** From the parent. A line is a command as JSON, a tab, and a payload that only a realm parses. */
export type Command =
  | [type: 'define', programId: number, program: Program]
  | [type: 'forget']
  | [type: 'run', id: number, kind: SandboxRequest['kind'], programIds: number[], announce: boolean]
  | [type: 'answer', id: number, call: number]
  | [type: 'drop', id: number]
  | [type: 'resume']

/**
 * From the child. A line is a type, a request's id and a payload, with tabs between them.
 *
 * - `ready`: the child has started.
 * - `begun`: the request may have effects from here on, so it must not be run again.
 * - `busy`: the request is holding the child up. The parent takes back every request that has not begun, and the
 *   child, once it is `free`, discards requests until it is told to `resume`.
 * - `interrupted`: SIGINT has ended the request's turn. The child goes on only for the runs that are waiting in it.
 */
export type Report = 'ready' | 'done' | 'failed' | 'call' | 'begun' | 'busy' | 'free' | 'interrupted'

export interface ChildOptions {
  readonly parentPid: number
  readonly allowedBuiltins: readonly string[]
}

export const commandLine = (command: Command, payload = ''): string => `${JSON.stringify(command)}\t${payload}\n`

export const reportLine = (type: Report, id: number, payload = ''): string => `${type}\t${id}\t${payload}\n`

/** Hands over the lines of each chunk together. `readline` would also break at U+2028, which JSON leaves as it is. */
export function readLines(stream: Readable, onLines: (lines: string[]) => void): void {
  let partial = ''
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = chunk.split('\n')
    if (partial.length > MAX_LINE) return void stream.destroy(new RangeError('A message is larger than 500 MB'))
    lines[0] = partial + lines[0]
    partial = lines.pop() as string
    if (lines.length > 0) onLines(lines)
  })
}

/** Just below the longest string that V8 allows. */
const MAX_LINE = 500_000_000
