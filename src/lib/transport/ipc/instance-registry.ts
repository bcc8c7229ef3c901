import {type Deferred, deferred, within} from '../../support/async.js'
import type {InstanceRegistry, ProcessExit, ProcessFigures} from '../instance-registry.js'
import {Listeners} from '../listeners.js'
import type {Member} from '../transports.js'
import {type Host, type Peer, reply} from './host.js'
import type {Link} from './link.js'

const REPORT_EVERY_MS = 1000
/** How long a list waits for fresh figures before it makes do with a child's last ones. */
const PATIENCE_MS = 300

export class IpcInstanceRegistry implements InstanceRegistry {
  private readonly exits: Listeners<ProcessExit>
  private timer?: NodeJS.Timeout

  constructor(
    private readonly link: Link,
    member: Member,
  ) {
    this.exits = new Listeners(member.log)
    link.on('registry:exit', (_, body) => this.exits.emit(JSON.parse(body)))
    link.channel.send('registry:join', member.id)
  }

  announce(figures: () => ProcessFigures): void {
    const report = (type: string): void => this.link.channel.send(type, '', JSON.stringify(figures()))
    this.link.on('registry:ask', () => report('registry:answer'))
    this.timer = setInterval(report, REPORT_EVERY_MS, 'registry:report').unref()
    report('registry:report')
  }

  list(): Promise<ProcessFigures[]> {
    return this.link.request('registry:list')
  }

  onExit(listener: (exit: ProcessExit) => void): void {
    this.exits.add(listener)
  }

  close(): Promise<void> {
    clearInterval(this.timer)
    this.link.on('registry:ask', () => {})
    this.exits.clear()
    return this.link.requestWhileClosing('registry:unlist')
  }
}

interface Listing {
  readonly id: string
  figures?: ProcessFigures
  /** Set while the child owes an answer, so that a frozen one is asked only once. */
  answered?: Deferred<void>
}

export class RegistryHost implements Host {
  readonly prefix = 'registry'
  private readonly listings = new Map<Peer, Listing>()

  onMessage(peer: Peer, type: string, tag: string, body: string): void {
    const listing = this.listings.get(peer) ?? {id: tag}
    switch (type) {
      case 'registry:join':
        this.listings.set(peer, listing)
        break
      case 'registry:report':
        listing.figures = JSON.parse(body)
        break
      case 'registry:answer':
        listing.figures = JSON.parse(body)
        listing.answered?.resolve()
        listing.answered = undefined
        break
      case 'registry:unlist':
        listing.figures = undefined
        reply(peer, tag)
        break
      case 'registry:list':
        void this.refresh().then(() => reply(peer, tag, this.all()))
    }
  }

  onExit(peer: Peer, cause: string): void {
    const listing = this.listings.get(peer)
    if (!listing) return
    this.listings.delete(peer)
    listing.answered?.resolve()
    const exit: ProcessExit = {id: listing.id, pid: peer.pid, cause}
    for (const other of this.listings.keys()) other.channel.send('registry:exit', '', JSON.stringify(exit))
  }

  figuresOf(peer: Peer): ProcessFigures | undefined {
    return this.listings.get(peer)?.figures
  }

  async refresh(): Promise<void> {
    const answers = [...this.listings].map(([peer, listing]) => {
      if (!listing.figures || !peer.isResponsive) return undefined
      if (!listing.answered) peer.channel.send('registry:ask')
      listing.answered ??= deferred()
      return listing.answered.promise
    })
    await within(PATIENCE_MS, Promise.all(answers))
  }

  private all(): ProcessFigures[] {
    return [...this.listings.values()].flatMap(({figures}) => figures ?? [])
  }
}
