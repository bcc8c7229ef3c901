import {BatonError} from '../../support/errors.js'
import type {ChatPrompt} from '../../workflow/chat-prompt.js'
import {type ApiClient, path} from '../api/client.js'
import {patiently} from '../api/waiting.js'
import {type Answer, answerIn} from './questions.js'

export interface Keyboard {
  /** The next line. Gives nothing at the end of the input, or once `signal` aborts. */
  read(signal: AbortSignal): Promise<string | undefined>
  note(message: string): void
}

/** Gets the answers to one execution's questions, while its events go on arriving. */
export class Asker {
  private readonly leaving = new AbortController()
  /** Aborts when there is no point in watching the execution any longer. */
  readonly left: AbortSignal = this.leaving.signal
  private question: AbortController | undefined
  private answering: Promise<unknown> | undefined

  constructor(
    private readonly api: ApiClient,
    private readonly chat: {readonly executionId: string; readonly sessionId: string},
    private readonly keyboard: Keyboard,
  ) {}

  ask(message: ChatPrompt, pause: number): void {
    this.question = new AbortController()
    this.answering = Promise.all([this.answering, this.answer(message, pause, this.question.signal)])
    this.answering.catch(() => this.leave())
  }

  /** For when the execution has gone on, perhaps because the question's time has run out. */
  withdraw(): void {
    this.question?.abort()
  }

  leave(): void {
    this.withdraw()
    this.leaving.abort()
  }

  /** Throws if an answer could not be sent. */
  async finish(): Promise<void> {
    this.leave()
    await this.answering
  }

  private async answer(message: ChatPrompt, pause: number, withdrawn: AbortSignal): Promise<void> {
    const {keyboard} = this
    for (let line = await keyboard.read(withdrawn); line !== undefined; line = await keyboard.read(withdrawn)) {
      const answer = answerIn(line, message)
      if (answer) return this.send(answer, pause)
      keyboard.note("Type a button's number or label.")
    }
    if (withdrawn.aborted) return
    keyboard.note(`Execution ${this.chat.executionId} is left waiting for an answer.`)
    this.leave()
  }

  /** It names its pause, so it is safe to send again when a main is lost. */
  private async send(answer: Answer, pause: number): Promise<void> {
    const {executionId, sessionId} = this.chat
    const body = {pause, ...answer, ...('chatInput' in answer && {sessionId})}
    await patiently(() => this.api.post(path`/executions/${executionId}/reply`, body)).catch((error) => {
      if (!(error instanceof BatonError) || error.refusal !== 'conflict') throw error
      this.keyboard.note('That question is no longer open.')
    })
  }
}
