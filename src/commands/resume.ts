import {Flags} from '@oclif/core'
import {type Execution, path} from '../lib/cli/api/client.js'
import {ApiCommand, waitFlag} from '../lib/cli/bases/api-command.js'
import {checkpointWarning} from '../lib/cli/execution/checkpoint.js'
import {chooseExecution, executionArg, requireUnlessAsking} from '../lib/cli/terminal/choosing.js'
import {inputFlag, readInput} from '../lib/cli/terminal/input.js'
import {confirm, yesFlag} from '../lib/cli/terminal/prompts.js'

export default class Resume extends ApiCommand {
  static override summary = 'Wake a waiting execution now, or continue a crashed or failed one.'
  static override description =
    'A Wait for a call gets --input as its "body". With --from-checkpoint, a new execution that is linked to the old one goes on from the node that did not finish; the nodes before it are not repeated.'
  static override examples = [
    `<%= config.bin %> <%= command.id %> 42 --input '{"approved":true}' --wait`,
    '<%= config.bin %> <%= command.id %> 42 --from-checkpoint',
  ]
  static override args = {id: executionArg}
  static override flags = {
    input: inputFlag,
    'from-checkpoint': Flags.boolean({
      summary: 'Continue a crashed, failed or stopped execution.',
      exclusive: ['input'],
    }),
    wait: waitFlag,
    yes: yesFlag,
  }

  async run(): Promise<Execution | undefined> {
    const {args, flags} = await this.parse(Resume)
    const {wait, yes, 'from-checkpoint': fromCheckpoint} = flags
    requireUnlessAsking(args.id, 'the id of an execution')
    const input = await readInput(flags.input)
    const api = await this.connect(flags)
    if (wait) this.requireServer(api, '--wait')
    const id = await chooseExecution(api, args.id, fromCheckpoint ? ['crashed', 'error', 'canceled'] : ['waiting'])
    const warning = fromCheckpoint ? await checkpointWarning(api, id) : []
    if (warning.length > 0) {
      for (const line of warning) this.note(line)
      await confirm('Continue it?', yes)
    }
    const request = {input, fromCheckpoint, keep: wait || this.jsonEnabled()}
    const {executionId} = await api.post<{executionId: string}>(path`/executions/${id}/resume`, request)
    return this.reportStarted(api, executionId, wait)
  }
}
