import {Flags} from '@oclif/core'
import {type ApiClient, type Execution, path} from '../lib/cli/api/client.js'
import {ApiCommand, waitFlag} from '../lib/cli/bases/api-command.js'
import {wrongUsage} from '../lib/cli/bases/base-command.js'
import {answerFlags, askForAnswer} from '../lib/cli/execution/answering.js'
import {checkpointWarning, latestFlag} from '../lib/cli/execution/checkpoint.js'
import {filterFlags, unresolvedFlag} from '../lib/cli/execution/filters.js'
import {chooseExecution, readChoice} from '../lib/cli/execution/picking.js'
import {executionArg} from '../lib/cli/terminal/choosing.js'
import {inputFlag, readInput} from '../lib/cli/terminal/input.js'
import {canAsk, confirm, yesFlag} from '../lib/cli/terminal/prompts.js'
import {plain} from '../lib/cli/terminal/style.js'
import {BatonError} from '../lib/support/errors.js'
import type {JsonObject} from '../lib/support/json.js'

export default class Resume extends ApiCommand {
  static override summary = 'Wake a waiting execution now, or continue a crashed or failed one.'
  static override description =
    'A Wait for a call gets --input as its "body". An approval takes --approve or --decline. A question or a form takes its answers by field name as --input, and a terminal asks for them. With --from-checkpoint, a new execution that is linked to the old one goes on from the node that did not finish; the nodes before it are not repeated.'
  static override examples = [
    `<%= config.bin %> <%= command.id %> 42 --input '{"approved":true}' --wait`,
    '<%= config.bin %> <%= command.id %> 42 --decline',
    '<%= config.bin %> <%= command.id %> 42 --from-checkpoint',
  ]
  static override args = {id: executionArg}
  static override flags = {
    input: inputFlag,
    approve: Flags.boolean({
      summary: 'Approve what the execution has asked.',
      exclusive: ['input', 'decline', 'from-checkpoint'],
    }),
    decline: Flags.boolean({summary: 'Decline what the execution has asked.', exclusive: ['input', 'from-checkpoint']}),
    'from-checkpoint': Flags.boolean({
      summary: 'Continue a crashed, failed or stopped execution.',
      exclusive: ['input'],
    }),
    latest: Flags.boolean({summary: latestFlag.summary, dependsOn: ['from-checkpoint']}),
    wait: waitFlag,
    yes: yesFlag,
    ...filterFlags,
    unresolved: unresolvedFlag,
  }

  async run(): Promise<Execution | undefined> {
    const {args, flags} = await this.parse(Resume)
    const {wait, yes, latest, 'from-checkpoint': fromCheckpoint} = flags
    const choice = await readChoice(args.id, flags)
    const input = await readInput(flags.input)
    const api = await this.connect(flags)
    if (wait) this.requireServer(api, '--wait')
    const id = await chooseExecution(api, choice, fromCheckpoint ? ['crashed', 'error', 'canceled'] : ['waiting'])
    const warning = fromCheckpoint ? await checkpointWarning(api, id, Boolean(latest)) : []
    if (warning.length > 0) {
      for (const line of warning) this.note(line)
      await confirm('Continue it?', yes)
    }
    const answer = fromCheckpoint ? {} : await this.answerFor(api, id, input, flags)
    const request = {...answer, fromCheckpoint, latest, keep: wait || this.jsonEnabled()}
    const {executionId} = await api.post<{executionId: string}>(path`/executions/${id}/resume`, request)
    return this.reportStarted(api, executionId, wait)
  }

  /** An answer names the question that was read here, so that it cannot land on the next one. */
  private async answerFor(
    api: ApiClient,
    id: string,
    input: JsonObject[] | undefined,
    {approve, decline}: {approve: boolean; decline: boolean},
  ): Promise<{input?: JsonObject[]; questionId?: string}> {
    const {question} = await api.relatives(id)
    if (approve || decline) {
      if (question?.kind === 'approval') return {input: [{approved: Boolean(approve)}], questionId: question.id}
      throw new BatonError('conflict', 'not-waiting', `Execution ${id} is not waiting for an approval.`)
    }
    if (!question || input) return {input, questionId: question?.id}
    const mayStayBlank = question.kind === 'page' && !question.fields.some(({isRequired}) => isRequired)
    if (!canAsk() && mayStayBlank) return {questionId: question.id}
    if (!canAsk()) throw wrongUsage(`Execution ${id} waits for an answer. Give it with ${answerFlags(question)}.`)
    for (const line of question.message.split('\n')) this.note(plain(line))
    return {input: [await askForAnswer(question)], questionId: question.id}
  }
}
