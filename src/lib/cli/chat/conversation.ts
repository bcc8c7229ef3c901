import {randomUUID} from 'node:crypto'
import type {Chunk} from '../../engine/host.js'
import type {EndEvent} from '../../runtime/observe/live-events.js'
import {type ApiClient, path} from '../api/client.js'
import {watch} from '../api/events.js'
import {patiently} from '../api/waiting.js'
import {outputOf} from '../execution/outcome.js'
import {plain} from '../terminal/style.js'
import {Asker, type Keyboard} from './asker.js'
import {wordsOf} from './questions.js'

/** One message with what came of it. */
export interface Turn {
  readonly executionId: string
  readonly sessionId: string
  readonly chatInput: string
  readonly reply: string
  /** Left out when the wait for the reply was interrupted. */
  readonly status?: EndEvent['data']['status']
  readonly error?: string
}

export interface Screen extends Keyboard {
  /** Takes the reply piece by piece, already made harmless. */
  write(text: string): void
}

/** Messages to a draft's Chat Trigger, in one session. */
export class Conversation {
  constructor(
    private readonly api: ApiClient,
    private readonly workflowId: string,
    private readonly sessionId: string,
    private readonly screen: Screen,
  ) {}

  async say(chatInput: string, interrupted: AbortSignal): Promise<Turn> {
    const {api, sessionId, screen} = this
    // The key makes it safe to ask again when a main is lost before it answers.
    const request = {mode: 'chat', input: {sessionId, chatInput}, keep: true, key: randomUUID()}
    const {executionId} = await patiently(() =>
      api.post<{executionId: string}>(path`/workflows/${this.workflowId}/run`, request),
    )
    let reply = ''
    let ending: EndEvent['data'] | undefined
    const show = (text: string): void => {
      reply += text
      screen.write(text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, (part) => plain(part)))
    }
    const asker = new Asker(api, {executionId, sessionId}, screen)
    const leave = (): void => asker.leave()
    interrupted.addEventListener('abort', leave)
    if (interrupted.aborted) leave()
    await watch(api, executionId, asker.left, ({type, data}) => {
      asker.withdraw()
      if (type === 'chunk') show(textOf(data, reply))
      else if (type === 'waiting' && data.message) {
        show(wordsOf(data.message))
        asker.ask(data.message, data.pause ?? 0)
      } else if (type === 'waiting') screen.note(`Execution ${executionId} is waiting. Ctrl-C leaves it so.`)
      else if (type === 'gap') screen.note('A part of the reply is no longer kept.')
      else if (type === 'end') ending = data
    }).finally(() => {
      interrupted.removeEventListener('abort', leave)
      return asker.finish()
    })
    if (!reply && ending?.status === 'success') show(await this.lastWords(executionId))
    return {executionId, sessionId, chatInput, reply: reply.replace(/\n$/, ''), ...ending}
  }

  /** What the chat widget shows of a workflow that does not stream. */
  private async lastWords(executionId: string): Promise<string> {
    const [first] = outputOf(await patiently(() => this.api.execution(executionId)))
    const words = first?.output ?? first?.text ?? first?.message ?? first
    if (words === undefined) return ''
    return `${typeof words === 'string' ? words : JSON.stringify(words, undefined, 2)}\n`
  }
}

/** A turn in which a model only calls tools has no text, and so no line to end. */
function textOf({type, content = ''}: Chunk, replySoFar: string): string {
  if (type === 'item') return content
  return type === 'end' && replySoFar && !replySoFar.endsWith('\n') ? '\n' : ''
}
