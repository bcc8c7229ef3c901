import {MB, type MemoryKind, type MemorySettings} from '../../config/memory.js'
import {NodeOperationError} from '../../engine/errors.js'
import type {
  Insertion,
  KeptMessage,
  Memories,
  Selection,
  SessionChange,
  StoreFacts,
  VectorRange,
} from '../../engine/memories.js'
import type {Database} from '../../store/database.js'
import {
  append,
  dropMemory,
  type Entry,
  entriesAt,
  entrySizes,
  findMemory,
  lastEntries,
  lockMemory,
  type MemoryName,
  type MemoryRow,
  noteUse,
  removeEntries,
  sizeOf,
  totalBytes,
  vectorsBetween,
} from '../../store/queries/memories.js'
import type {Query} from '../../store/sql.js'
import type {Clock} from '../../support/clock.js'
import {digestOf} from '../../support/digest.js'

/** A session is read whole, and recorded whole with each run that saves to it. */
const MAX_SESSION_BYTES = 8 * MB
const LABEL_LENGTH = 200
/** A read is noted as a use only this often, so that most reads cost no commit. */
const NOTE_USE_MS = 60_000

export interface MemoryParts {
  readonly settings: {readonly memory: MemorySettings}
  readonly database: Database
  readonly clock: Clock
}

/** The memories that one workflow reaches. */
export class StoredMemories implements Memories {
  constructor(
    private readonly workflowId: string,
    private readonly parts: MemoryParts,
  ) {}

  async messages({session, last = Number.MAX_SAFE_INTEGER}: {session: string; last?: number}): Promise<KeptMessage[]> {
    const found = await this.use(this.sessionNamed(session))
    return found ? (await this.parts.database.read(() => lastEntries(found.id, last))).reverse() : []
  }

  async changeSession({session, remove, add}: SessionChange): Promise<void> {
    const {database, clock, settings} = this.parts
    const entries = add.map((json) => ({json}))
    const bytes = bytesOf(entries)
    if (bytes > MAX_SESSION_BYTES) {
      throw new NodeOperationError(
        `These messages take ${inMb(bytes)}, and a session of Simple Memory holds ${inMb(MAX_SESSION_BYTES)}`,
      )
    }
    const memory = {...this.sessionNamed(session), label: '', workflowId: this.workflowId, dimensions: 0}
    await database.writeAlone(function* () {
      const locked = yield* lockMemory(memory, clock.now())
      yield* removeEntries(locked.id, remove)
      yield* append(locked, entries)
      yield* forgetOldest(locked.id, settings.memory.chat.maxMessages)
    })
  }

  async insert({key, replaces, dimensions, documents}: Insertion): Promise<void> {
    const {database, clock, settings} = this.parts
    const {maxBytes} = settings.memory.vectors
    const label = key.slice(0, LABEL_LENGTH)
    // The node's older versions put the workflow's id before the key. Any other key is shared by all workflows.
    const workflowId = key.startsWith(`${this.workflowId}__`) ? this.workflowId : null
    const memory = {...storeNamed(key), label, workflowId, dimensions}
    await database.writeAlone(function* () {
      if (replaces) yield* dropMemory((yield* lockMemory(memory, clock.now())).id)
      if (documents.length === 0) return
      const locked = yield* lockMemory(memory, clock.now())
      if (locked.dimensions !== dimensions) {
        throw new NodeOperationError(
          `The vector store "${label}" holds vectors of ${locked.dimensions} dimensions, and these have ${dimensions}`,
          {description: 'Use the embeddings model that filled it, or turn on Clear Store.'},
        )
      }
      if ((yield* totalBytes('vectors')) + bytesOf(documents) > maxBytes) {
        throw new NodeOperationError(
          `These documents do not fit in the ${inMb(maxBytes)} that all Simple Vector Stores may hold together`,
          {description: 'Raise N8N_VECTOR_STORE_MAX_MEMORY, or clear a store.'},
        )
      }
      yield* append(locked, documents)
    })
  }

  async store(key: string): Promise<StoreFacts | undefined> {
    const found = await this.use(storeNamed(key))
    return found && {id: found.id, count: found.nextPosition, dimensions: found.dimensions}
  }

  async vectors({id, from, count}: VectorRange): Promise<Buffer[] | undefined> {
    const found = await this.parts.database.read(() => vectorsBetween(id, from, from + count))
    return found.length === count ? found.map(({vector}) => vector) : undefined
  }

  async documents({id, positions}: Selection): Promise<string[] | undefined> {
    const found = await this.parts.database.read(() => entriesAt(id, positions))
    const byPosition = new Map(found.map(({position, json}) => [position, json]))
    return found.length === positions.length ? positions.flatMap((each) => byPosition.get(each) ?? []) : undefined
  }

  private sessionNamed(session: string): MemoryName {
    return {kind: 'chat', digest: digestOf(this.workflowId, session)}
  }

  private async use(name: MemoryName): Promise<MemoryRow | undefined> {
    const {database, clock} = this.parts
    const found = await database.read(() => findMemory(name))
    if (found && clock.now() - found.usedAt > this.noteUseMs(name.kind)) {
      // A full disk must not stop a read.
      await database.write(() => noteUse(found.id, clock.now())).catch(() => {})
    }
    return found
  }

  private noteUseMs(kind: MemoryKind): number {
    return Math.min(NOTE_USE_MS, this.parts.settings.memory[kind].maxAgeMs / 100)
  }
}

function* forgetOldest(id: number, maxMessages: number): Query<void> {
  let total = 0
  const surplus = (yield* entrySizes(id)).filter(({bytes}, newer) => {
    total += bytes
    return newer >= maxMessages || total > MAX_SESSION_BYTES
  })
  yield* removeEntries(
    id,
    surplus.map(({position}) => position),
  )
}

function storeNamed(key: string): MemoryName {
  return {kind: 'vectors', digest: digestOf(key)}
}

function bytesOf(entries: readonly Entry[]): number {
  return entries.reduce((sum, entry) => sum + sizeOf(entry), 0)
}

function inMb(bytes: number): string {
  return `${Number((bytes / MB).toFixed(2))} MB`
}
