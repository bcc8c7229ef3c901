import type {Program, SandboxRequest} from '../expressions/sandbox.js'
import {frameLine} from '../support/lines.js'

/** From the parent. A line is a command as JSON, a tab, and a payload that only a realm parses. */
export type Command =
  | [type: 'define', programId: number, program: Program]
  | [type: 'forget']
  | [type: 'run', id: number, kind: SandboxRequest['kind'], programIds: number[], announce: boolean]
  | [type: 'answer', id: number, call: number]
  | [type: 'drop', id: number]
  | [type: 'resume']

/**
 * From the child. A line is a frame of a type, a request's id and a payload.
 *
 * - `ready`: the child has started.
 * - `begun`: the request may have effects from here on, so it must not be run again.
 * - `busy`: the request is holding the child up. The parent takes back every request that has not begun, and the
 *   child, once it is `free`, discards requests until it is told to `resume`.
 * - `interrupted`: SIGINT has ended the request's turn. The child goes on only for the runs that are waiting in it.
 * - `spent`: an interpreter is not to be given another job.
 */
export type Report = 'ready' | 'done' | 'failed' | 'call' | 'begun' | 'busy' | 'free' | 'interrupted' | 'spent'

/** What runs in an interpreter: a sandbox process that takes one job at a time. */
export type Language = 'python' | 'sql'

export interface ChildOptions {
  readonly parentPid: number
  readonly allowedBuiltins: readonly string[]
  readonly holdsClock?: boolean
  readonly language?: Language
}

export const commandLine = (command: Command, payload = ''): string => `${JSON.stringify(command)}\t${payload}\n`

export const reportLine = (type: Report, id: number, payload = ''): string => frameLine(type, id, payload)
