import {MEMORY_KINDS, type MemoryKind} from '../../config/memory.js'
import {deleteDropped, droppedMemories, dropUnused, totalBytes, unusedSince} from '../../store/queries/memories.js'
import type {Logger} from '../../support/log.js'
import type {MemoryParts} from '../data/memories.js'

const BATCH = 500
/** Adding up the sessions reads through all of them, so it is done seldom. */
const WEIGH_EVERY_MS = 60_000

/** Removes the chat sessions and vector stores that are past their limits, or have been dropped. */
export class MemoryPruner {
  private weighingDueAt = 0

  constructor(private readonly parts: MemoryParts & {readonly log: Logger}) {}

  async prune(signal: AbortSignal): Promise<void> {
    const {database, clock} = this.parts
    for (const kind of MEMORY_KINDS) await this.expire(kind, signal)
    if (clock.monotonic() >= this.weighingDueAt) {
      await this.dropSurplusSessions(signal)
      this.weighingDueAt = clock.monotonic() + WEIGH_EVERY_MS
    }
    while (!signal.aborted) {
      const ids = await database.read(() => droppedMemories(BATCH))
      if (ids.length === 0) return
      await database.write(() => deleteDropped(ids, BATCH))
    }
  }

  private async expire(kind: MemoryKind, signal: AbortSignal): Promise<void> {
    const {database, clock, settings, log} = this.parts
    const cutoff = Math.floor(clock.now() - settings.memory[kind].maxAgeMs)
    while (!signal.aborted && cutoff > 0) {
      const found = await database.read(() => unusedSince(kind, cutoff, BATCH))
      if (found.length === 0) return
      const labels = await database.write(() => dropUnused(found))
      if (kind !== 'vectors') continue
      for (const label of labels) {
        log.warn(`The vector store "${label}" is removed: it was unused for longer than N8N_VECTOR_STORE_TTL_HOURS.`)
      }
    }
  }

  private async dropSurplusSessions(signal: AbortSignal): Promise<void> {
    const {database, settings, log} = this.parts
    let surplus = (await database.read(() => totalBytes('chat'))) - settings.memory.chat.maxBytes
    let count = 0
    while (!signal.aborted && surplus > 0) {
      const oldest = await database.read(() => unusedSince('chat', Number.MAX_SAFE_INTEGER, BATCH))
      if (oldest.length === 0) break
      const found = oldest.filter(({bytes}) => {
        const isNeeded = surplus > 0
        surplus -= bytes
        return isNeeded
      })
      count += (await database.write(() => dropUnused(found))).length
    }
    if (count > 0)
      log.warn(`Simple Memory is past BATON_CHAT_MEMORY_MAX_SIZE. Its longest unused sessions are removed: ${count}.`)
  }
}
