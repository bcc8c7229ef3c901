import type {RunExecutionData} from '../../engine/run-object.js'
import {messageOf} from '../../support/errors.js'
import type {LogLimits} from '../../transport/cache.js'
import type {Services} from '../services.js'
import {type ChunkEvent, type Finale, GAP, type GapEvent, type NodeEvent, nodeEventsOf} from './events.js'

export type JournalEntry = NodeEvent | ChunkEvent | GapEvent | Finale

const LIMITS: LogLimits = {ttlMs: 15 * 60_000, maxBytes: 8 * 2 ** 20}

export const journalKey = (executionId: string): string => `events:${executionId}`

/** Writes down what a watched execution does, in the cache, where any main can read it. */
export class Journal {
  private unwritten: string[] = []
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
    this.unwritten.push(JSON.stringify(entry))
    this.writing ??= Promise.resolve().then(() => this.write())
  }

  /** Await it before the commit that ends or pauses the execution: whoever sees that commit must find every chunk. */
  async flush(): Promise<void> {
    await this.writing
  }

  /** Spares watchers the wait for their next look. */
  announce(): void {
    this.services.messages.broadcast({type: 'execution-progressed', executionId: this.executionId})
  }

  /** A write that failed may yet have arrived, so it is not repeated, and the journal says that it has a gap. */
  private async write(): Promise<void> {
    const {executionId, services} = this
    while (this.unwritten.length > 0) {
      const entries = this.hasLostEntries ? [JSON.stringify(GAP), ...this.unwritten] : this.unwritten
      this.unwritten = []
      try {
        await services.cache.append(journalKey(executionId), entries, LIMITS)
        this.hasLostEntries = false
        this.announce()
      } catch (error) {
        this.hasLostEntries = true
        services.log.warn(`Live events were lost: ${messageOf(error)}`, {executionId})
      }
    }
    this.writing = undefined
  }
}
