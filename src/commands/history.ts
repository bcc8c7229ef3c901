import {path} from '../lib/cli/api/client.js'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {historyLines} from '../lib/cli/deploy/report.js'
import {chooseWorkflow, requireUnlessAsking, workflowArg} from '../lib/cli/terminal/choosing.js'
import type {HistoryRecord} from '../lib/http/api/deploys.js'

export default class History extends ApiCommand {
  static override summary = 'List the versions that a workflow has had in use, with their messages.'
  static override examples = ['<%= config.bin %> <%= command.id %> Quote']
  static override args = {workflow: workflowArg}

  async run(): Promise<HistoryRecord[]> {
    const {args, flags} = await this.parse(History)
    requireUnlessAsking(args.workflow, 'the id or name of a workflow')
    const api = await this.connect(flags)
    const {id, name} = await chooseWorkflow(api, args.workflow)
    const entries = await api.get<HistoryRecord[]>(path`/workflows/${id}/publications`)
    if (entries.length > 0) this.print(historyLines(entries))
    else this.note(`"${name}" has not been deployed or published yet.`)
    return entries
  }
}
