import type {FrameChannel} from './frame-channel.js'

/** A child, as the primary's hosts see it. */
export interface Peer {
  readonly pid: number
  readonly channel: FrameChannel
  /** False once it has missed a few heartbeats: it is frozen, or busy with one long computation. */
  readonly isResponsive: boolean
}

/** The primary's half of a subsystem. It is sent the frames whose type starts with its prefix and a colon. */
export interface Host {
  readonly prefix: string
  onMessage(peer: Peer, type: string, tag: string, body: string): void
  /** Comes after the peer's last message. `cause` completes "The worker …". */
  onExit?(peer: Peer, cause: string): void
  onTick?(): void
}

/** Answers the request whose number is `tag`. */
export function reply(peer: Peer, tag: string, result?: unknown): void {
  peer.channel.send('reply', tag, JSON.stringify(result))
}
