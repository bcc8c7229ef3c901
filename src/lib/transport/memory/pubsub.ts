import {Listeners} from '../listeners.js'
import type {Message, PubSub} from '../pubsub.js'
import type {Member} from '../transports.js'

export class MemoryPubSub implements PubSub {
  private readonly listeners: Listeners<Message>
  private pending: Message[] = []

  constructor(private readonly member: Member) {
    this.listeners = new Listeners(member.log)
  }

  publish(message: Message, to?: string): void {
    if (to !== undefined && to !== this.member.id) return
    // Delivering later keeps messages in order when a listener publishes too.
    if (this.pending.push(message) === 1) void Promise.resolve().then(this.deliver)
  }

  subscribe(listener: (message: Message) => void): () => void {
    return this.listeners.add(listener)
  }

  async close(): Promise<void> {
    this.deliver()
    this.listeners.clear()
  }

  private readonly deliver = (): void => {
    const messages = this.pending
    this.pending = []
    for (const message of messages) this.listeners.emit(message)
  }
}
