import {Command, Errors} from '@oclif/core'
import {BatonError, exitCodeOf} from '../support/errors.js'
import {escapeControls} from '../support/log.js'

/** Results go to stdout. A refusal is one line on stderr and an exit code, with `--json` or without. */
export abstract class BaseCommand extends Command {
  protected override async catch(error: Error): Promise<void> {
    if (error instanceof BatonError) return this.refuse(error.message, exitCodeOf(error))
    if (!(error instanceof Errors.CLIError) || error instanceof Errors.ExitError) throw error
    const problem = error.message.replace(/\s*See more help with --help/, '').replace(/\s*\n\s*/g, ' ')
    this.refuse(`${problem} (see "${this.config.bin} ${this.id} --help")`, 2)
  }

  protected refuse(message: string, exitCode: number): void {
    process.stderr.write(`${escapeControls(message)}\n`)
    process.exitCode = exitCode
  }
}
