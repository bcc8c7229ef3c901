import {Listeners} from '../listeners.js'
import {encodeMessage, type Message, type PubSub} from '../pubsub.js'
import type {Member} from '../transports.js'
import type {Connection} from './connection.js'

/** Redis cuts off a subscriber whose unread output passes 32 MB, so a batch stays well below that. */
const MAX_BATCH_CHARACTERS = 2 ** 20
const MAX_UNCONFIRMED_CHARACTERS = 32 * 2 ** 20

/** Consecutive messages for one channel, a line each. */
interface Batch {
  readonly channel: string
  text: string
}

export class RedisPubSub implements PubSub {
  private readonly listeners: Listeners<Message>
  private readonly everyone: string
  private batches: Batch[] = []
  private unconfirmed = 0
  private lastFlush?: Promise<unknown>

  constructor(
    private readonly connection: Connection,
    private readonly member: Member,
  ) {
    this.listeners = new Listeners(member.log)
    this.everyone = connection.channel('all')
    const receive = (text: string): void => {
      for (const line of text.split('\n')) this.listeners.emit(JSON.parse(line))
    }
    connection.listen(this.everyone, receive)
    connection.listen(this.channelOf(member.id), receive)
  }

  publish(message: Message, to?: string): void {
    const text = encodeMessage(message, this.member.log)
    if (!text || this.unconfirmed > MAX_UNCONFIRMED_CHARACTERS) return
    const channel = to === undefined ? this.everyone : this.channelOf(to)
    const last = this.batches.at(-1)
    if (!last) setImmediate(this.flush)
    if (last?.channel === channel && last.text.length < MAX_BATCH_CHARACTERS) last.text += `\n${text}`
    else this.batches.push({channel, text})
  }

  subscribe(listener: (message: Message) => void): () => void {
    return this.listeners.add(listener)
  }

  async close(): Promise<void> {
    this.flush()
    await this.lastFlush
    this.listeners.clear()
  }

  private channelOf(id: string): string {
    return this.connection.channel(`to:${id}`)
  }

  private readonly flush = (): void => {
    const {batches, connection} = this
    if (batches.length === 0) return
    this.batches = []
    const size = batches.reduce((sum, {text}) => sum + text.length, 0)
    this.unconfirmed += size
    const sent = Promise.all(batches.map(({channel, text}) => connection.client.publish(channel, text)))
    this.lastFlush = connection.attempt(
      sent.finally(() => {
        this.unconfirmed -= size
      }),
    )
  }
}
