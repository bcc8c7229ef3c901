import {Flags} from '@oclif/core'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {readStatus, type StatusReport, statusLines, watchStatus} from '../lib/cli/cluster/status-view.js'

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
    // Each reading looks for the server anew, so a watch sees it start and stop.
    const read = async (): Promise<StatusReport> =>
      readStatus(await this.connect(flags)).finally(() => this.disconnect())
    if (flags.watch) return void (await watchStatus(read, this.jsonEnabled(), this.interruption()))
    const report = await read()
    this.print(statusLines(report))
    return report
  }
}
