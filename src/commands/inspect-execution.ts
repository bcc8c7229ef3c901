import {Flags} from '@oclif/core'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {evidenceOf} from '../lib/cli/execution/evidence.js'
import {filterFlags, unresolvedFlag} from '../lib/cli/execution/filters.js'
import {follow} from '../lib/cli/execution/follow.js'
import {itemsOfNode} from '../lib/cli/execution/node-items.js'
import {chooseExecution, readChoice} from '../lib/cli/execution/picking.js'
import {reportOf} from '../lib/cli/execution/report.js'
import {executionArg} from '../lib/cli/terminal/choosing.js'
import {writeOutput} from '../lib/cli/terminal/output-file.js'
import {toJson} from '../lib/cli/terminal/wording.js'
import {STATUSES} from '../lib/store/execution-row.js'
import {tokensByModel} from '../lib/workflow/tokens.js'

export default class InspectExecution extends ApiCommand {
  static override summary = 'Show what happened in an execution, where, and what to do next.'
  static override description =
    'It works with the server down, too. A running execution shows what it has saved: it saves around each call to the outside world, and after every node if its workflow saves execution progress.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> 42 --follow',
    '<%= config.bin %> <%= command.id %> 42 --node "Fetch order"',
    '<%= config.bin %> <%= command.id %> 42 --html run.html',
    '<%= config.bin %> <%= command.id %> 42 --save-test workflows/ship.test.json --for workflows/ship.json',
  ]
  static override args = {id: executionArg}
  static override flags = {
    node: Flags.string({summary: "Print a node's items instead.", helpValue: 'NAME', exclusive: ['state']}),
    state: Flags.boolean({summary: 'Print the run object instead.'}),
    html: Flags.string({
      summary: "Also write a page with the workflow's graph, the path taken and each node's items.",
      helpValue: 'FILE',
    }),
    'save-test': Flags.string({
      summary: 'Write a test instead, which passes as long as the workflow does what it did then.',
      helpValue: 'FILE',
      exclusive: ['node', 'state', 'html'],
    }),
    for: Flags.string({
      summary: 'Have that test run this workflow file, rather than hold a copy of the workflow.',
      helpValue: 'FILE',
      dependsOn: ['save-test'],
    }),
    follow: Flags.boolean({char: 'f', summary: 'Keep showing it until it has ended.'}),
    ...filterFlags,
    unresolved: unresolvedFlag,
  }

  async run(): Promise<unknown> {
    const {args, flags} = await this.parse(InspectExecution)
    const choice = await readChoice(args.id, flags)
    const api = await this.connect(flags)
    const id = await chooseExecution(api, choice, STATUSES)
    if (flags.follow) {
      if (!api.url) this.note('No server is running, so nothing changes until one starts.')
      await follow(api, id, this.interruption())
    }
    const execution = await api.execution(id)
    if (flags['save-test']) {
      const {saveTest} = await import('../lib/cli/testing/saving.js')
      for (const line of await saveTest(execution, api, flags['save-test'], flags.for)) this.note(line)
      return {executionId: id, file: flags['save-test']}
    }
    const losses = await api.losses(id)
    if (flags.html) {
      await writeOutput(flags.html, (await import('../lib/cli/execution/page/page.js')).pageOf(execution, losses))
      this.note(`Wrote ${flags.html}.`)
    }
    const part = flags.node === undefined ? flags.state && execution.data : await itemsOfNode(execution, flags.node)
    const tokens = tokensByModel(execution.data.resultData.runData)
    if (this.jsonEnabled()) return part || {...execution, ...losses, tokens, evidence: evidenceOf(execution) ?? null}
    return this.print(part ? [toJson(part)] : reportOf(execution, await api.relatives(id), losses))
  }
}
