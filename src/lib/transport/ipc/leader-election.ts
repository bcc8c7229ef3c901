import {Candidacy} from '../candidacy.js'
import type {LeaderElection} from '../leader-election.js'
import {type Host, type Peer, reply} from './host.js'
import type {Link} from './link.js'

export class IpcLeaderElection extends Candidacy implements LeaderElection {
  constructor(private readonly link: Link) {
    super()
    link.on('leader:promote', () => this.become(true))
    link.on('leader:demote', () => this.become(false))
  }

  protected stand(): void {
    this.link.channel.send('leader:campaign')
  }

  protected withdraw(): Promise<void> {
    return this.link.requestWhileClosing('leader:withdraw')
  }
}

/** The leader keeps its place until it leaves, or falls silent while another candidate answers. */
export class LeaderHost implements Host {
  readonly prefix = 'leader'
  leader?: Peer
  private readonly candidates = new Set<Peer>()

  onMessage(peer: Peer, type: string, tag: string): void {
    if (type === 'leader:campaign') {
      this.candidates.add(peer)
      this.elect()
    } else {
      this.onExit(peer)
      reply(peer, tag)
    }
  }

  onExit(peer: Peer): void {
    this.candidates.delete(peer)
    if (this.leader === peer) this.leader = undefined
    this.elect()
  }

  onTick(): void {
    this.elect()
  }

  private elect(): void {
    if (this.leader?.isResponsive) return
    const successor = [...this.candidates].find((candidate) => candidate.isResponsive)
    if (!successor) return
    this.leader?.channel.send('leader:demote')
    this.leader = successor
    successor.channel.send('leader:promote')
  }
}
