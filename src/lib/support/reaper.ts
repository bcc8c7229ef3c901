import {spawn} from 'node:child_process'
import type {Writable} from 'node:stream'
import type {Logger} from './log.js'

/** Remembers the last line of pids, and kills them when its input ends. */
const SCRIPT = `trap '' HUP INT QUIT TERM; while read -r line; do pids=$line; done; [ -z "$pids" ] || kill -KILL $pids`

/**
 * Kills this process's children if it dies. An idle child might notice by itself, but a blocked or stopped one cannot.
 * One sleeping shell does this for a fraction of the memory of a watchdog thread in each child.
 */
export class Reaper {
  private input?: Writable

  constructor(private readonly log: Logger) {}

  /**
   * Replaces the list, in which a negative pid names a process group. A child must leave it as soon as it exits, since
   * its pid may be given to another process.
   */
  guard(pids: readonly number[]): void {
    if (!this.input?.writable) this.input = this.start()
    this.input.write(`${pids.join(' ')}\n`)
  }

  /** Kills whatever is still on the list. */
  close(): void {
    this.input?.end()
  }

  private start(): Writable {
    const shell = spawn('/bin/sh', ['-c', SCRIPT, 'baton-reaper'], {stdio: ['pipe', 'ignore', 'ignore'], env: {}})
    shell.on('error', ({message}) => this.log.warn(`A child could outlive this process: ${message}`))
    return shell.stdin.on('error', () => {})
  }
}
