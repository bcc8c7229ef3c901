import {Args} from '@oclif/core'
import {BaseCommand} from '../lib/cli/bases/base-command.js'
import type {Verdict} from '../lib/cli/check/check.js'
import {checkLines} from '../lib/cli/check/report.js'

export default class Check extends BaseCommand {
  static override summary = 'Say which exported workflows can run here, and what the others lack.'
  static override description = 'Nothing is run or stored. The exit code is 1 if any of them cannot run.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> ./exports',
    '<%= config.bin %> <%= command.id %> orders.json billing.json --json',
  ]
  static override enableJsonFlag = true
  static override args = {
    path: Args.string({
      description: 'Files, or folders to read recursively',
      required: true,
      multiple: true,
      ignoreStdin: true,
    }),
  }

  async run(): Promise<Verdict[]> {
    const {args} = await this.parse(Check)
    const settings = (await import('../lib/config/settings.js')).readSettings()
    const verdicts = await (await import('../lib/cli/check/check.js')).checkFiles(args.path, settings)
    if (!this.jsonEnabled()) this.print(checkLines(verdicts))
    if (verdicts.some(({runnable}) => !runnable)) process.exitCode = 1
    return verdicts
  }
}
