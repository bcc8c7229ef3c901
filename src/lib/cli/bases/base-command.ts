import {Command, Errors} from '@oclif/core'
import {BatonError, exitCodeOf} from '../../support/errors.js'
import {escapeControls} from '../../support/log.js'
import {toJson} from '../terminal/wording.js'

export function wrongUsage(message: string): BatonError {
  return new BatonError('usage', 'wrong-usage', message)
}

/** Results go to stdout. A refusal is one line on stderr and an exit code, with `--json` or without. */
export abstract class BaseCommand extends Command {
  protected override async init(): Promise<void> {
    // oclif does the same for stdout: a reader that has left is no error.
    process.stderr.on('error', () => {})
    await super.init()
  }

  protected override async catch(error: Error): Promise<void> {
    if (error instanceof BatonError) return this.refuse(error.message, exitCodeOf(error))
    if (!(error instanceof Errors.CLIError) || error instanceof Errors.ExitError) throw error
    const problem = error.message.replace(/\s*See more help with --help/, '').replace(/\s*\n\s*/g, ' ')
    this.refuse(`${problem} (see "${this.config.bin} ${this.id} --help")`, 2)
  }

  override logJson(json: unknown): void {
    process.stdout.write(`${toJson(json)}\n`)
  }

  /** The result for people, which `--json` replaces. Users' text in it must have been through `plain`. */
  protected print(lines: readonly string[]): void {
    if (lines.length > 0) this.log(lines.join('\n'))
  }

  /** Something that is not the result. */
  protected note(message: string): void {
    process.stderr.write(`${escapeControls(message)}\n`)
  }

  protected refuse(message: string, exitCode: number): void {
    this.note(message)
    process.exitCode = exitCode
  }

  /** Aborts on Ctrl-C or SIGTERM, or when nobody reads the output any more. A second Ctrl-C ends the process. */
  protected interruption(): AbortSignal {
    const controller = new AbortController()
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => controller.abort())
    process.stdout.once('error', () => controller.abort())
    return controller.signal
  }
}
