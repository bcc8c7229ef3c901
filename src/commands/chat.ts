import {randomUUID} from 'node:crypto'
import {Flags} from '@oclif/core'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {wrongUsage} from '../lib/cli/bases/base-command.js'
import {Conversation, type Turn} from '../lib/cli/chat/conversation.js'
import {Input} from '../lib/cli/chat/input.js'
import {chooseWorkflow, requireUnlessAsking, workflowArg} from '../lib/cli/terminal/choosing.js'
import {canAsk} from '../lib/cli/terminal/prompts.js'

export default class Chat extends ApiCommand {
  static override summary = "Talk to a workflow's Chat Trigger, and print each reply as it streams."
  static override description =
    'Each line of input is a message, or the answer to a Chat node that has asked. It runs the draft, so changes can be tried before they are published. Ctrl-D ends the chat; the exit code is 1 if any message failed.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> "Order help"',
    `echo 'Where is my order?' | <%= config.bin %> <%= command.id %> order-help --session ada`,
  ]
  static override args = {workflow: workflowArg}
  static override flags = {
    session: Flags.string({summary: 'The sessionId of every message. By default, a new one.', helpValue: 'SESSION'}),
  }

  async run(): Promise<Turn[]> {
    const {args, flags} = await this.parse(Chat)
    requireUnlessAsking(args.workflow, 'the id or name of a workflow')
    if (flags.session === '') throw wrongUsage('--session is empty.')
    const api = await this.connect(flags)
    this.requireServer(api, 'A chat')
    const {id, name} = await chooseWorkflow(api, args.workflow)
    const sessionId = flags.session ?? randomUUID()
    const interrupted = this.interruption()
    const input = new Input(interrupted)
    const conversation = new Conversation(api, id, sessionId, {
      read: (signal) => input.next(signal),
      write: (text) => this.jsonEnabled() || process.stdout.write(text),
      note: (message) => this.note(message),
    })
    if (canAsk()) this.note(`Talking to the draft of "${name}" in session ${sessionId}. Ctrl-D ends the chat.`)

    const turns: Turn[] = []
    try {
      for (let message = await input.next(); message !== undefined; message = await input.next()) {
        const turn = await conversation.say(message, interrupted)
        turns.push(turn)
        if (turn.error) this.refuse(`${turn.error} (see "${this.config.bin} inspect-execution ${turn.executionId}")`, 1)
      }
    } finally {
      input.close()
    }
    return turns
  }
}
