import {messageOf} from '../support/errors.js'
import type {Logger} from '../support/log.js'

/** Anything that survives `JSON.stringify`. Receivers must not change it: in one process they share it. */
export interface Message {
  readonly type: string
}

/** Best effort: one sender's messages arrive in order, at most once, and may be lost. */
export interface PubSub {
  /** Reaches every attached process, the sender included, or only the process whose id is `to`. Never throws. */
  publish(message: Message, to?: string): void
  /** Gives the function that ends the subscription. */
  subscribe(listener: (message: Message) => void): () => void
  /** Sends what is still pending first. Safe to call twice. */
  close(): Promise<void>
}

/** The message as JSON or, since `publish` never throws, nothing and a log line. */
export function encodeMessage(message: Message, log: Logger): string | undefined {
  try {
    return JSON.stringify(message)
  } catch (error) {
    log.error(`A ${message.type} message could not be sent: ${messageOf(error)}`)
    return undefined
  }
}
