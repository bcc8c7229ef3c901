import type {RunExecutionData} from '../../engine/run-object.js'
import type {MaybePromise} from '../../support/async.js'
import {messageOf} from '../../support/errors.js'
import {LOG_LIMITS} from '../../transport/cache.js'
import type {Services} from '../services.js'
import {type ChunkEvent, type Finale, GAP, type GapEvent, type NodeEvent, nodeEventsOf} from './live-events.js'

export type JournalEntry = NodeEvent | ChunkEvent | GapEvent | Finale

/** With more than this unwritten, a node that streams is asked to wait. */
const AHEAD_BYTES = 256 * 1024

export const journalKey = (executionId: string): string => `events:${executionId}`

/** Writes down what a watched execution does, in the cache, where any main can read it. */
export class Journal {
  private unwritten: string[] = []
  private unwrittenBytes = 0
  private writing: Promise<void> | undefined
  private hasLostEntries = false

  /** It starts with the node runs so far, as the row may not have them yet. */
  constructor(
    private readonly executionId: string,
    run: RunExecutionData,
    private readonly services: Services,
  ) {
    for (const event of nodeEventsOf(run)) this.add(event)
  }

  add(entry: JournalEntry): void {
    const text = JSON.stringify(entry)
    this.unwritten.push(text)
    this.unwrittenBytes += Buffer.byteLength(text)
    if (this.unwrittenBytes > LOG_LIMITS.maxBytes) this.dropOldest()
    this.writing ??= Promise.resolve().then(() => this.write())
  }

  untilRoom(): MaybePromise<void> {
    return this.unwrittenBytes > AHEAD_BYTES ? this.writing : undefined
  }

  /** Await it before the commit that ends or pauses the execution: whoever sees that commit must find every chunk. */
  async flush(): Promise<void> {
    await this.writing
  }

  /** Spares watchers the wait for their next look. */
  announce(): void {
    this.services.messages.broadcast({type: 'execution-progressed', executionId: this.executionId})
  }

  /** The log would drop them too, and so large a write would hold up all else on its transport. */
  private dropOldest(): void {
    const kept = this.unwritten.findIndex((text) => {
      if (this.unwrittenBytes <= LOG_LIMITS.maxBytes / 2) return true
      this.unwrittenBytes -= Buffer.byteLength(text)
      return false
    })
    this.unwritten = kept < 0 ? [] : this.unwritten.slice(kept)
    this.hasLostEntries = true
  }

  /** A write that failed may yet have arrived, so it is not repeated, and the journal says that it has a gap. */
  private async write(): Promise<void> {
    const {executionId, services} = this
    while (this.unwritten.length > 0) {
      const entries = this.hasLostEntries ? [JSON.stringify(GAP), ...this.unwritten] : this.unwritten
      this.unwritten = []
      this.unwrittenBytes = 0
      this.hasLostEntries = false
      try {
        await services.cache.append(journalKey(executionId), entries, LOG_LIMITS)
        this.announce()
      } catch (error) {
        this.hasLostEntries = true
        services.log.warn(`Live events were lost: ${messageOf(error)}`, {executionId})
      }
    }
    this.writing = undefined
  }
}
