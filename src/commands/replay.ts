import {Flags} from '@oclif/core'
import type {Execution} from '../lib/cli/api/client.js'
import {ApiCommand, settingsAt} from '../lib/cli/bases/api-command.js'
import {filterFlags, unresolvedFlag} from '../lib/cli/execution/filters.js'
import {currentNode, failureOf, outputOf} from '../lib/cli/execution/outcome.js'
import {chooseExecution, readChoice} from '../lib/cli/execution/picking.js'
import {executionArg} from '../lib/cli/terminal/choosing.js'
import {toJson} from '../lib/cli/terminal/wording.js'
import {STATUSES} from '../lib/store/execution-row.js'
import type {Replay as Replayed} from '../lib/testing/replay/replay.js'

export default class Replay extends ApiCommand {
  static override summary =
    'Run an execution again in this process, or try an edited workflow on it, and show what differs.'
  static override description =
    'It has the input and the clock of the execution, and each node that called out gives what it gave then. Nothing is stored and nothing is called. It prints and exits as execute does, and the differences go to standard error.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> 42',
    '<%= config.bin %> <%= command.id %> 42 --file workflows/ship.json --url https://baton.example.com',
  ]
  static override args = {id: executionArg}
  static override flags = {
    file: Flags.string({summary: "Run this workflow in the place of the execution's own.", helpValue: 'FILE'}),
    timeout: Flags.integer({summary: 'The seconds after which it is stopped.', default: 300, min: 1}),
    ...filterFlags,
    unresolved: unresolvedFlag,
  }

  async run(): Promise<Execution & Pick<Replayed, 'differences' | 'recordedNodes'>> {
    const {args, flags} = await this.parse(Replay)
    const choice = await readChoice(args.id, flags)
    const api = await this.connect(flags)
    const original = await api.execution(await chooseExecution(api, choice, STATUSES))
    const [{recordingOf}, {asExecution, replayLines}, {withBench}, {replay}] = await Promise.all([
      import('../lib/cli/testing/recording.js'),
      import('../lib/cli/testing/replay-report.js'),
      import('../lib/testing/bench.js'),
      import('../lib/testing/replay/replay.js'),
    ])
    const recording = await recordingOf(original, api)
    await this.disconnect()
    const replayed = await withBench(await settingsAt(flags.url), (bench) => replay(recording, flags, bench))

    if (!this.jsonEnabled()) process.stderr.write(`${replayLines(original, replayed).join('\n')}\n`)
    const execution = asExecution(original, replayed)
    const failure = failureOf(execution)
    if (failure) this.refuse(failure, 1)
    else this.print([toJson(outputOf(execution))])
    if (execution.status === 'waiting') this.note(`The execution is waiting at node "${currentNode(execution)}".`)
    return {...execution, differences: replayed.differences, recordedNodes: replayed.recordedNodes}
  }
}
