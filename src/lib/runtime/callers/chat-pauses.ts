import {answers, type ChatReply} from '../../engine/chat.js'
import type {ChatPrompt} from '../../workflow/chat-prompt.js'
import type {StoredRuns} from '../data/stored-runs/stored-runs.js'
import type {Pauses} from '../waits/pauses.js'

/** One wait of an execution for its chat. */
export interface ChatPause {
  readonly executionId: string
  /** Tells it from every other wait of the execution. */
  readonly epoch: number
  readonly message: ChatPrompt
}

export interface ChatPauseParts {
  readonly storedRuns: StoredRuns
  readonly pauses: Pauses
}

/** Gives nothing unless the execution is waiting for its chat. */
export async function chatPauseOf(executionId: string, {storedRuns}: ChatPauseParts): Promise<ChatPause | undefined> {
  const reading = await storedRuns.read('outline', executionId)
  const message = reading?.row.status === 'waiting' && reading.result.waiting.message
  return message ? {executionId, epoch: reading.row.epoch, message} : undefined
}

/** Says whether the reply was taken. Of all replies to one pause, at most one is. */
export async function replyTo(pause: ChatPause, reply: ChatReply, {pauses}: ChatPauseParts): Promise<boolean> {
  const {executionId: id, epoch, message} = pause
  return answers(reply, message) && pauses.wake({id, epoch, wake: {kind: 'reply', reply}})
}
