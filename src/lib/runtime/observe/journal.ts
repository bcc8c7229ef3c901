import type {RunExecutionData} from '../../engine/run-object.js'
import {messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import {type Cache, LOG_LIMITS} from '../../transport/cache.js'
import type {Messages} from '../../transport/messages.js'
import type {Observer} from './events.js'
import {
  type ChunkEvent,
  type Finale,
  finaleOf,
  GAP,
  type GapEvent,
  type NodeEvent,
  nodeEvent,
  nodeEventsOf,
} from './live-events.js'

export type JournalEntry = NodeEvent | ChunkEvent | GapEvent | Finale

/** With more than this unwritten, a node that streams is asked to wait. */
const AHEAD_BYTES = 256 * 1024

export const journalKey = (executionId: string): string => `events:${executionId}`

export interface JournalParts {
  readonly cache: Cache
  readonly messages: Messages
  readonly log: Logger
}

/** Writes down what a watched execution does, in the cache, where any main can read it. */
export class Journal {
  private unwritten: string[] = []
  private unwrittenBytes = 0
  private writing: Promise<void> | undefined
  private hasLostEntries = false

  /** It starts with the node runs so far, as the row may not have them yet. */
  constructor(
    private readonly executionId: string,
    private readonly run: RunExecutionData,
    private readonly parts: JournalParts,
  ) {
    for (const event of nodeEventsOf(run)) this.add(event)
  }

  readonly observe: Observer = (event) => {
    switch (event.type) {
      case 'node':
        if (event.run.executionStatus !== 'waiting') this.add(nodeEvent(event.node, event.runIndex, event.run))
        return undefined
      case 'chunk':
        this.add({type: 'chunk', data: event.chunk})
        return this.unwrittenBytes > AHEAD_BYTES ? this.writing : undefined
      case 'committing':
        if (event.unsaved) this.add(finaleOf(this.executionId, event.unsaved, this.run))
        // Whoever sees that commit must find every chunk.
        return this.writing
      case 'waiting':
      case 'ended':
        return this.announce()
      default:
        return undefined
    }
  }

  private add(entry: JournalEntry): void {
    const text = JSON.stringify(entry)
    this.unwritten.push(text)
    this.unwrittenBytes += Buffer.byteLength(text)
    if (this.unwrittenBytes > LOG_LIMITS.maxBytes) this.dropOldest()
    this.writing ??= Promise.resolve().then(() => this.write())
  }

  /** Spares watchers the wait for their next look. */
  private announce(): void {
    this.parts.messages.broadcast({type: 'execution-progressed', executionId: this.executionId})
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
    const {executionId, parts} = this
    while (this.unwritten.length > 0) {
      const entries = this.hasLostEntries ? [JSON.stringify(GAP), ...this.unwritten] : this.unwritten
      this.unwritten = []
      this.unwrittenBytes = 0
      this.hasLostEntries = false
      try {
        await parts.cache.append(journalKey(executionId), entries, LOG_LIMITS)
        this.announce()
      } catch (error) {
        this.hasLostEntries = true
        parts.log.warn(`Live events were lost: ${messageOf(error)}`, {executionId})
      }
    }
    this.writing = undefined
  }
}
