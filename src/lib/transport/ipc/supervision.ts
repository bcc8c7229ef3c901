import {deferred} from '../../support/async.js'
import type {ChildInfo, ClusterInfo, Supervision} from '../supervision.js'
import {type Host, type Peer, reply} from './host.js'
import type {Link} from './link.js'

export class IpcSupervision implements Supervision {
  clusterIsUp = false
  /** A promise, so that a child which was told to drain while it booted still hears of it. */
  private readonly drain = deferred()

  constructor(private readonly link: Link) {
    link.on('info:drain', () => this.drain.resolve())
    link.on('info:up', () => {
      this.clusterIsUp = true
    })
  }

  announceReady(): void {
    this.link.channel.send('info:ready')
  }

  onDrain(listener: () => void): void {
    void this.drain.promise.then(listener)
  }

  info(): Promise<ClusterInfo> {
    return this.link.request('info:cluster')
  }

  kill(pid: number, signal: NodeJS.Signals): Promise<ChildInfo | undefined> {
    return this.link.request('info:kill', {pid, signal})
  }
}

/** What the children may ask of the supervisor. */
export interface Supervised extends Pick<Supervision, 'info' | 'kill'> {
  onReady(peer: Peer): void
}

export class SupervisionHost implements Host {
  readonly prefix = 'info'

  constructor(private readonly cluster: Supervised) {}

  async onMessage(peer: Peer, type: string, tag: string, body: string): Promise<void> {
    switch (type) {
      case 'info:ping':
        reply(peer, tag)
        break
      case 'info:ready':
        this.cluster.onReady(peer)
        break
      case 'info:cluster':
        reply(peer, tag, await this.cluster.info())
        break
      case 'info:kill': {
        const {pid, signal}: {pid: number; signal: NodeJS.Signals} = JSON.parse(body)
        reply(peer, tag, await this.cluster.kill(pid, signal))
      }
    }
  }
}

export function tell(peer: Peer, news: 'up' | 'drain'): void {
  peer.channel.send(`info:${news}`)
}
