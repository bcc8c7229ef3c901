import {Flags} from '@oclif/core'
import {ApiCommand} from '../lib/cli/api-command.js'
import {readStatus, type StatusReport, statusLines, watchStatus} from '../lib/cli/status-view.js'

export default class Status extends ApiCommand {
  static override summary = 'Show the processes, the leader, the queue, and how many executions wait or have failed.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> --watch',
    '<%= config.bin %> <%= command.id %> --url https://flows.example.com --json',
  ]
  static override flags = {
    watch: Flags.boolean({char: 'w', summary: 'Refresh each second, with the throughput, until Ctrl-C.'}),
  }

  async run(): Promise<StatusReport | undefined> {
    const {flags} = await this.parse(Status)
    const api = await this.connect(flags)
    if (flags.watch) return void (await watchStatus(api, this.jsonEnabled(), this.interruption()))
    const report = await readStatus(api)
    this.print(statusLines(report))
    return report
  }
}
