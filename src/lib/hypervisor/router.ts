import type {Duplex} from 'node:stream'
import {CacheHost} from '../transport/ipc/cache.js'
import {FrameChannel} from '../transport/ipc/frame-channel.js'
import type {Host, Peer} from '../transport/ipc/host.js'
import {RegistryHost} from '../transport/ipc/instance-registry.js'
import {JobQueueHost} from '../transport/ipc/job-queue.js'
import {LeaderHost} from '../transport/ipc/leader-election.js'
import {LockHost} from '../transport/ipc/locks.js'
import {PubSubHost} from '../transport/ipc/pubsub.js'
import {type Supervised, SupervisionHost} from '../transport/ipc/supervision.js'

export const TICK_MS = 500
const UNRESPONSIVE_AFTER_MS = 3000

export class RoutedPeer implements Peer {
  readonly channel: FrameChannel
  /** Counted in ticks, so that a stall of the primary, or of the whole machine, is not blamed on a child. */
  silentMs = 0

  constructor(
    readonly pid: number,
    socket: Duplex,
    hosts: ReadonlyMap<string, Host>,
  ) {
    this.channel = new FrameChannel(socket, (type, tag, body) => {
      this.silentMs = 0
      hosts.get(type.slice(0, type.indexOf(':')))?.onMessage(this, type, tag, body)
    })
  }

  get isResponsive(): boolean {
    return this.silentMs < UNRESPONSIVE_AFTER_MS
  }
}

/** Hands each child's messages to the host that owns their prefix. */
export class Router {
  readonly election = new LeaderHost()
  readonly registry = new RegistryHost()
  private readonly hosts: ReadonlyMap<string, Host>
  private readonly peers = new Set<RoutedPeer>()

  constructor(cluster: Supervised) {
    // The registry is last: when the others hear of an exit, the queue has forgotten that child's jobs.
    const hosts: Host[] = [
      new JobQueueHost(),
      new PubSubHost(),
      new CacheHost(),
      new LockHost(),
      new SupervisionHost(cluster),
      this.election,
      this.registry,
    ]
    this.hosts = new Map(hosts.map((host) => [host.prefix, host]))
  }

  attach(pid: number, socket: Duplex): RoutedPeer {
    const peer = new RoutedPeer(pid, socket, this.hosts)
    this.peers.add(peer)
    return peer
  }

  /** To be called once the peer's socket has closed, so that no message of its follows. */
  detach(peer: RoutedPeer, cause: string): void {
    this.peers.delete(peer)
    for (const host of this.hosts.values()) host.onExit?.(peer, cause)
  }

  /** To be called every `TICK_MS`. */
  tick(): void {
    for (const peer of this.peers) peer.silentMs += TICK_MS
    for (const host of this.hosts.values()) host.onTick?.()
  }
}
