import {Listeners} from '../listeners.js'
import {encodeMessage, type Message, type PubSub} from '../pubsub.js'
import type {Member} from '../transports.js'
import {type Host, type Peer, reply} from './host.js'
import type {Link} from './link.js'

export class IpcPubSub implements PubSub {
  private readonly listeners: Listeners<Message>

  constructor(
    private readonly link: Link,
    private readonly member: Member,
  ) {
    this.listeners = new Listeners(member.log)
    link.on('pubsub:message', (_, body) => this.listeners.emit(JSON.parse(body)))
    link.channel.send('pubsub:attach', member.id)
  }

  publish(message: Message, to?: string): void {
    const body = encodeMessage(message, this.member.log)
    if (body && !this.link.channel.isCongested) this.link.channel.send('pubsub:publish', to, body)
  }

  subscribe(listener: (message: Message) => void): () => void {
    return this.listeners.add(listener)
  }

  async close(): Promise<void> {
    await this.link.requestWhileClosing('pubsub:detach')
    this.listeners.clear()
  }
}

export class PubSubHost implements Host {
  readonly prefix = 'pubsub'
  private readonly peers = new Map<string, Peer>()

  onMessage(peer: Peer, type: string, tag: string, body: string): void {
    switch (type) {
      case 'pubsub:publish':
        if (tag) deliver(this.peers.get(tag), body)
        else for (const receiver of this.peers.values()) deliver(receiver, body)
        break
      case 'pubsub:attach':
        this.peers.set(tag, peer)
        break
      case 'pubsub:detach':
        this.onExit(peer)
        reply(peer, tag)
    }
  }

  onExit(gone: Peer): void {
    for (const [id, peer] of this.peers) if (peer === gone) this.peers.delete(id)
  }
}

/** A frozen child loses messages rather than fill the primary's memory. */
function deliver(receiver: Peer | undefined, body: string): void {
  if (receiver && !receiver.channel.isCongested) receiver.channel.send('pubsub:message', '', body)
}
