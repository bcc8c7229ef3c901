import type {PruningSettings} from '../../config/executions.js'
import type {Database} from '../../store/database.js'
import type {FileStore} from '../../store/file-store.js'
import {
  newestSurplus,
  type Outcome,
  oldest,
  removeExecutions,
  removeExpiredKeys,
  removeVersions,
  unusedVersions,
} from '../../store/queries/pruning.js'
import {coarsenTallies, overdueTallies} from '../../store/queries/tallies.js'
import type {Clock} from '../../support/clock.js'

const BATCH = 500
/** Finding unused versions reads through executions, so it is done seldom. */
const VERSIONS_EVERY_MS = 3_600_000

export interface PrunerParts {
  readonly settings: PruningSettings
  readonly database: Database
  readonly fileStore: FileStore
  readonly clock: Clock
}

/** Deletes what is no longer wanted, in small batches between other writes. It never touches an unfinished execution. */
export class Pruner {
  private versionsDueAt = 0

  constructor(private readonly parts: PrunerParts) {}

  async prune(signal: AbortSignal): Promise<void> {
    const {database, fileStore, settings, clock} = this.parts
    const now = clock.now()
    const {enabled, historyMaxAgeMs} = settings
    const drain = async (batch: () => Promise<number>): Promise<void> => {
      while (!signal.aborted && (await batch()) === BATCH);
    }
    if (enabled) {
      await this.pruneExecutions('successes', now, signal)
      await this.pruneExecutions('failures', now, signal)
    }
    await drain(() => database.write(() => removeExpiredKeys(now, BATCH)))
    await this.coarsenTallies(now, signal)
    await drain(() => fileStore.prune(now, BATCH))
    if (historyMaxAgeMs && now >= this.versionsDueAt) {
      await drain(async () => {
        const ids = await database.read(() => unusedVersions(now - historyMaxAgeMs, BATCH))
        return database.write(() => removeVersions(ids))
      })
      this.versionsDueAt = now + VERSIONS_EVERY_MS
    }
    await database.reclaimSpace(signal)
  }

  private async coarsenTallies(now: number, signal: AbortSignal): Promise<void> {
    const {database} = this.parts
    while (!signal.aborted) {
      const overdue = await database.read(() => overdueTallies(now, BATCH))
      if (!overdue) return
      await database.write(() => coarsenTallies(overdue))
    }
  }

  private async pruneExecutions(outcome: Outcome, now: number, signal: AbortSignal): Promise<void> {
    const {database, settings} = this.parts
    const {maxAgeMs = Number.POSITIVE_INFINITY, maxCount, bufferMs} = settings
    const surplus = (maxCount && (await database.read(() => newestSurplus(outcome, maxCount)))) ?? 0
    const cutoffFor = (id: number): number => now - (id <= surplus ? bufferMs : Math.max(maxAgeMs, bufferMs))
    for (let after = 0; !signal.aborted; ) {
      const page = await database.read(() => oldest(outcome, after, BATCH))
      const ids = page.filter(({id, stoppedAt}) => stoppedAt < cutoffFor(id)).map(({id}) => id)
      if (ids.length > 0) await database.write(() => removeExecutions(ids, now))
      const last = page.at(-1)
      // Ids follow creation, and nothing ends before it is created.
      if (!last || page.length < BATCH || last.createdAt >= cutoffFor(last.id)) return
      after = last.id
    }
  }
}
