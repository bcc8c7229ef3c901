import {join} from 'node:path'
import {Flags} from '@oclif/core'
import {ApiCommand, settingsAt} from '../lib/cli/bases/api-command.js'
import {type CheckResult, checkLine, runChecks} from '../lib/cli/smoke/checks.js'
import {duration} from '../lib/cli/terminal/wording.js'

export default class Smoke extends ApiCommand {
  static override summary = "Start a throwaway hypervisor, and prove baton's main promises on this machine."
  static override description =
    'It listens on loopback and keeps its data in a temporary folder, so a running instance and its settings are not touched.'
  static override examples = [
    '<%= config.bin %> <%= command.id %>',
    '<%= config.bin %> <%= command.id %> --url https://flows.example.com',
  ]
  static override flags = {
    url: Flags.string({summary: 'Instead, run checks that only read against this live instance.', helpValue: 'URL'}),
  }

  async run(): Promise<{passed: boolean; checks: CheckResult[]}> {
    const {flags} = await this.parse(Smoke)
    const startedAt = Date.now()
    const checks: CheckResult[] = []
    for await (const result of await (flags.url ? this.checkLive(flags.url) : this.checkThrowaway())) {
      checks.push(result)
      this.print([checkLine(result)])
    }
    const failed = checks.filter(({passed}) => !passed).length
    this.print(['', `${checks.length - failed} passed, ${failed} failed, in ${duration(Date.now() - startedAt)}`])
    if (failed) process.exitCode = 1
    return {passed: failed === 0, checks}
  }

  private async checkLive(url: string): Promise<AsyncIterable<CheckResult>> {
    const {LIVE_CHECKS} = await import('../lib/cli/smoke/live-checks.js')
    const {instanceUrl, http} = await settingsAt(url)
    return runChecks(LIVE_CHECKS, {api: await this.connect({url}), healthUrl: `${instanceUrl}/${http.paths.health}`})
  }

  private async checkThrowaway(): Promise<AsyncIterable<CheckResult>> {
    const {provePromises} = await import('../lib/cli/smoke/promises.js')
    return provePromises(join(this.config.root, 'bin', 'run.js'), this.interruption())
  }
}
