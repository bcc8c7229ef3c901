import type {Database} from '../../store/database.js'
import {type ExecutionRow, isFinal, type Origin} from '../../store/execution-row.js'
import {find} from '../../store/queries/executions.js'
import {parseOrUndefined} from '../../store/sql.js'
import {deferred, within} from '../../support/async.js'
import type {Cache} from '../../transport/cache.js'
import type {Messages} from '../../transport/messages.js'
import type {StoredRuns} from '../data/stored-runs/stored-runs.js'
import {CLOSING, type Cursor} from './cursor.js'
import {type JournalEntry, journalKey} from './journal.js'
import {type Finale, GAP, type LiveEvent, type NodeEvent} from './live-events.js'

/** Between looks, when no hint comes. */
const PAUSE_MS = {least: 10, most: 500}

type Events = AsyncGenerator<LiveEvent>

export interface WatcherParts {
  readonly database: Database
  readonly storedRuns: StoredRuns
  readonly cache: Cache
  readonly messages: Messages
}

/**
 * Reads one execution's events for one client: from the journal while it runs, and from its row when it is at rest.
 * It reads only as fast as it is asked to. When an event is yielded, `cursor` stands just after it.
 */
export class Watcher {
  /** How the execution ended by its journal, which counts only if there is no row to say. */
  private finale: Finale = {type: 'end', data: {status: null}}
  private hasJournal = false

  constructor(
    private readonly id: string,
    private readonly cursor: Cursor,
    private readonly parts: WatcherParts,
  ) {}

  async *events(signal: AbortSignal): Events {
    let hint = deferred()
    const stopListening = this.parts.messages.on('execution-progressed', ({executionId}) => {
      if (executionId === this.id) hint.resolve()
    })
    try {
      for (let pauseMs = PAUSE_MS.least; !signal.aborted; pauseMs = Math.min(2 * pauseMs, PAUSE_MS.most)) {
        hint = deferred()
        yield* this.look()
        if (this.cursor.closing === CLOSING.end) return
        await within(pauseMs, hint.promise)
      }
    } finally {
      stopListening()
    }
  }

  /** The row is read first, since the journal is complete by the time that the row is at rest. */
  private async *look(): Events {
    const {id, parts} = this
    const row = await parts.database.read(() => find(id))
    if (row?.status === 'running' && row.owner) parts.messages.send(row.owner, {type: 'watch-job', executionId: id})
    yield* this.fromJournal()
    if (!row) yield* this.close(this.finale, true)
    else if (isFinal(row.status) || (row.status === 'waiting' && row.epoch >= this.cursor.epoch))
      yield* this.atRest(row)
  }

  private async *fromJournal(): Events {
    const {cursor} = this
    for (;;) {
      const slice = await this.parts.cache.read(journalKey(this.id), cursor)
      this.hasJournal = slice !== undefined
      if (!slice) return
      const hasGap = slice.position > (slice.logId === cursor.logId ? cursor.position : 0)
      Object.assign(cursor, {logId: slice.logId, position: slice.position})
      if (hasGap) yield GAP
      if (slice.entries.length === 0) return
      for (const text of slice.entries) {
        const entry: JournalEntry = JSON.parse(text)
        if (entry.type === 'end') {
          // The cursor stays before it, so that a watcher who reconnects finds it again.
          this.finale = entry
          return
        }
        if (entry.type === 'node') yield* this.savedRunsBefore(entry)
        cursor.position++
        yield* entry.type === 'node' ? this.unseen([entry]) : [entry]
      }
    }
  }

  /** The row makes up for node runs that the journal has dropped. */
  private async *savedRunsBefore({data: {executionIndex}}: NodeEvent): Events {
    if (executionIndex <= this.cursor.nodes) return
    const saved = (await this.parts.storedRuns.read('outline', this.id))?.result.nodeEvents ?? []
    yield* this.unseen(saved.filter(({data}) => data.executionIndex < executionIndex))
  }

  private async *atRest({id, status, epoch, origin}: ExecutionRow): Events {
    const reading = await this.parts.storedRuns.read('outline', id)
    if (reading?.row.status !== status || reading.row.epoch !== epoch) return
    const {nodeEvents, waiting, finale} = reading.result
    yield* this.unseen(nodeEvents)
    if (finale) {
      const isRecorded = parseOrUndefined<Origin>(origin)?.isRecorded === true
      const hasExpired = isRecorded && !this.hasJournal && this.cursor.nodes > 0
      if (hasExpired) yield* this.closingEvent(CLOSING.gap, GAP)
      yield* this.close(finale, isRecorded)
    } else {
      this.cursor.epoch = epoch + 1
      yield {type: 'waiting', data: waiting}
    }
  }

  private *unseen(events: readonly NodeEvent[]): Generator<LiveEvent> {
    for (const event of events) {
      if (event.data.executionIndex < this.cursor.nodes) continue
      this.cursor.nodes = event.data.executionIndex + 1
      yield event
    }
  }

  private *close({failure, ...end}: Finale, tellsFailure: boolean): Generator<LiveEvent> {
    if (failure && tellsFailure) yield* this.closingEvent(CLOSING.failure, {type: 'chunk', data: failure})
    yield* this.closingEvent(CLOSING.end, end)
  }

  private *closingEvent(stage: number, event: LiveEvent): Generator<LiveEvent> {
    if (this.cursor.closing >= stage) return
    this.cursor.closing = stage
    yield event
  }
}
