import {JobLedger} from '../job-ledger.js'
import type {Job, JobCounts, JobQueue, JobStatus} from '../job-queue.js'
import {type Host, type Peer, reply} from './host.js'
import type {Link} from './link.js'

export class IpcJobQueue implements JobQueue {
  private concurrency = 0
  private paused = false
  private isClosed = false

  constructor(private readonly link: Link) {}

  enqueue(job: Job): Promise<void> {
    return this.link.request('queue:enqueue', job)
  }

  statusOf(jobs: readonly Job[]): Promise<JobStatus[]> {
    return this.link.request('queue:status', jobs)
  }

  counts(): Promise<JobCounts> {
    return this.link.request('queue:counts')
  }

  consume({concurrency}: {concurrency: number}, handle: (job: Job) => Promise<void>): void {
    this.link.on('queue:job', async (key, body) => {
      try {
        await handle(JSON.parse(body))
        this.link.channel.send('queue:completed', key)
      } catch {
        this.link.channel.send('queue:failed', key)
      }
    })
    this.setConcurrency(concurrency)
  }

  setConcurrency(concurrency: number): void {
    if (this.isClosed) return
    this.concurrency = concurrency
    if (!this.paused) this.offerSlots()
  }

  /** Jobs that were on their way arrive before the reply, so none begins after this resolves. */
  pause(): Promise<void> {
    this.paused = true
    return this.link.request('queue:pause')
  }

  async resume(): Promise<void> {
    this.paused = false
    this.offerSlots()
  }

  close(): Promise<void> {
    this.isClosed = true
    this.concurrency = 0
    return this.link.requestWhileClosing('queue:pause')
  }

  private offerSlots(): void {
    // As the tag, since JSON has no Infinity.
    this.link.channel.send('queue:consume', `${this.concurrency}`)
  }
}

interface Consumer {
  readonly peer: Peer
  readonly inHand: Set<string>
  slots: number
}

export class JobQueueHost implements Host {
  readonly prefix = 'queue'
  private readonly ledger = new JobLedger()
  private readonly consumers = new Map<Peer, Consumer>()

  onMessage(peer: Peer, type: string, tag: string, body: string): void {
    switch (type) {
      case 'queue:enqueue':
        this.ledger.add(JSON.parse(body))
        // Before the reply, so that the worker's write goes out first.
        this.dispatch()
        reply(peer, tag)
        break
      case 'queue:completed':
      case 'queue:failed':
        this.consumerOf(peer).inHand.delete(tag)
        this.ledger.finish(tag, type === 'queue:completed' ? 'completed' : 'failed')
        this.dispatch()
        break
      case 'queue:consume':
        this.consumerOf(peer).slots = Number(tag)
        this.dispatch()
        break
      case 'queue:pause':
        this.consumerOf(peer).slots = 0
        reply(peer, tag)
        break
      case 'queue:status':
        reply(peer, tag, this.ledger.statusOf(JSON.parse(body)))
        break
      case 'queue:counts':
        reply(peer, tag, this.ledger.counts())
    }
  }

  /** Only the database knows which of a dead worker's jobs began, so they are forgotten, and its sweep decides. */
  onExit(peer: Peer): void {
    for (const key of this.consumerOf(peer).inHand) this.ledger.finish(key, 'failed')
    this.consumers.delete(peer)
  }

  /** A worker that was passed over as unresponsive may be back. */
  onTick(): void {
    this.dispatch()
  }

  private consumerOf(peer: Peer): Consumer {
    let consumer = this.consumers.get(peer)
    if (!consumer) {
      consumer = {peer, inHand: new Set(), slots: 0}
      this.consumers.set(peer, consumer)
    }
    return consumer
  }

  private dispatch(): void {
    for (let consumer = this.leastBusy(); consumer; consumer = this.leastBusy()) {
      const entry = this.ledger.take()
      if (!entry) return
      consumer.inHand.add(entry.key)
      consumer.peer.channel.send('queue:job', entry.key, JSON.stringify(entry.job))
    }
  }

  private leastBusy(): Consumer | undefined {
    let best: Consumer | undefined
    for (const consumer of this.consumers.values()) {
      const {inHand, slots, peer} = consumer
      if (inHand.size >= slots || !peer.isResponsive || peer.channel.isCongested) continue
      if (!best || inHand.size < best.inHand.size) best = consumer
    }
    return best
  }
}
