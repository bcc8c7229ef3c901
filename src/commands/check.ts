import {Args, Flags} from '@oclif/core'
import {ApiCommand, settingsAt} from '../lib/cli/bases/api-command.js'
import type {Verdict} from '../lib/cli/check/check.js'
import {checkLines} from '../lib/cli/check/report.js'

export default class Check extends ApiCommand {
  static override summary = 'Say which exported workflows can run here, and what the others lack.'
  static override description = 'Nothing is run or stored. The exit code is 1 if any of them cannot run.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> ./exports',
    '<%= config.bin %> <%= command.id %> orders.json billing.json --json',
    '<%= config.bin %> <%= command.id %> ./workflows --instance',
  ]
  static override args = {
    path: Args.string({
      description: 'Files, or folders to read recursively',
      required: true,
      multiple: true,
      ignoreStdin: true,
    }),
  }
  static override flags = {
    instance: Flags.boolean({
      summary:
        'Ask the instance, which also looks for credentials, variables, tables and sub-workflows. --url implies it.',
    }),
  }

  async run(): Promise<Verdict[]> {
    const {args, flags} = await this.parse(Check)
    const verdicts =
      flags.instance || flags.url
        ? await (await import('../lib/cli/check/against-instance.js')).checkAgainst(
            await this.connect(flags),
            args.path,
          )
        : await (await import('../lib/cli/check/check.js')).checkFiles(args.path, await settingsAt(undefined))
    if (!this.jsonEnabled()) this.print(checkLines(verdicts))
    if (verdicts.some(({runnable}) => !runnable)) process.exitCode = 1
    return verdicts
  }
}
