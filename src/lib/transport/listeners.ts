import {messageOf} from '../support/errors.js'
import type {Logger} from '../support/log.js'

/** Listeners that cannot harm each other, or the transport that calls them, by throwing. */
export class Listeners<T> {
  private readonly listeners = new Set<(event: T) => void>()

  constructor(private readonly log: Logger) {}

  /** Gives the function that removes the listener. */
  add(listener: (event: T) => void): () => void {
    this.listeners.add(listener)
    return () => void this.listeners.delete(listener)
  }

  emit(event: T): void {
    for (const listener of this.listeners) {
      try {
        listener(event)
      } catch (error) {
        this.log.error(`A message could not be handled: ${messageOf(error)}`)
      }
    }
  }

  clear(): void {
    this.listeners.clear()
  }
}
