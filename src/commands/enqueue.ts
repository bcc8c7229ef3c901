import {Flags} from '@oclif/core'
import {type ApiClient, type Execution, path} from '../lib/cli/api/client.js'
import {untilEnded} from '../lib/cli/api/waiting.js'
import {ApiCommand, waitFlag} from '../lib/cli/bases/api-command.js'
import {wrongUsage} from '../lib/cli/bases/base-command.js'
import {enqueueEach} from '../lib/cli/execution/enqueue-each.js'
import {failureOf, outputOf} from '../lib/cli/execution/outcome.js'
import {chooseWorkflow, requireUnlessAsking, workflowArg} from '../lib/cli/terminal/choosing.js'
import {inputFlag, readInput} from '../lib/cli/terminal/input.js'
import {openLines} from '../lib/cli/terminal/input-lines.js'
import {toJson} from '../lib/cli/terminal/wording.js'

export default class Enqueue extends ApiCommand {
  static override summary = 'Start a production run of a workflow, and print its id.'
  static override description =
    `The input leaves the workflow's Execute Workflow Trigger, else its Manual Trigger, else its only trigger; a Webhook gets it as "body". With no server running, the run is stored and starts with the next one.

With --each, a file is checked whole before anything starts, and a pipe stops at its first bad line. --wait then prints a line of output for each run (null for one that failed), and --json prints an array.`
  static override examples = [
    `<%= config.bin %> <%= command.id %> "Price lines" --input '{"quantity":3,"price":9.5}' --wait`,
    '<%= config.bin %> <%= command.id %> price-lines --each --key june < orders.jsonl',
  ]
  static override args = {workflow: workflowArg}
  static override flags = {
    input: inputFlag,
    each: Flags.boolean({
      summary: 'Start a run for each line of JSON in the input, which is standard input by default.',
    }),
    priority: Flags.integer({summary: 'From 1, which runs first, to 1000. Other runs have 100.', min: 1, max: 1000}),
    key: Flags.string({summary: 'A repeat with the same key starts nothing, and gives the first id again.'}),
    wait: waitFlag,
  }

  async run(): Promise<Execution | undefined> {
    const {args, flags} = await this.parse(Enqueue)
    const {priority, key, wait} = flags
    requireUnlessAsking(args.workflow, 'the id or name of a workflow')
    if (key === '') throw wrongUsage('--key is empty.')
    const lines = flags.each ? await openLines(flags.input ?? '-') : undefined
    const input = lines ? undefined : await readInput(flags.input)
    const api = await this.connect(flags)
    if (wait) this.requireServer(api, '--wait')
    const {id} = await chooseWorkflow(api, args.workflow)
    // A run that is read back must be saved, whatever the workflow's settings say.
    const options = {priority, key, keep: wait || this.jsonEnabled()}
    if (lines) return void (await this.reportEach(api, enqueueEach(api, id, lines, options), wait))

    const started = await api.post<{executionId: string; isRepeat: boolean}>(path`/workflows/${id}/run`, {
      ...options,
      input,
    })
    if (started.isRepeat) this.note(`The key has been used before, for execution ${started.executionId}.`)
    return this.reportStarted(api, started.executionId, wait)
  }

  private async reportEach(api: ApiClient, batches: AsyncIterable<string[]>, wait: boolean): Promise<void> {
    let opening = '['
    let count = 0
    try {
      for await (const ids of batches) {
        count += ids.length
        if (!wait) this.print(ids)
        for (const id of wait || this.jsonEnabled() ? ids : []) {
          const execution = await (wait ? untilEnded(api, id) : api.execution(id))
          const failure = wait && failureOf(execution)
          if (failure) this.refuse(`Execution ${id}: ${failure}`, 1)
          if (this.jsonEnabled()) process.stdout.write(`${opening}\n${toJson(execution, 0)}`)
          else this.print([toJson(failure ? null : outputOf(execution), 0)])
          opening = ','
        }
      }
      if (this.jsonEnabled() && opening === '[') process.stdout.write('[]\n')
    } finally {
      if (this.jsonEnabled() && opening === ',') process.stdout.write('\n]\n')
    }
    if (count === 0) this.note('The input holds no line, so nothing was started.')
    else this.noteIfOffline(api)
  }
}
