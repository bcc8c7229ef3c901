import {createReadStream, createWriteStream} from 'node:fs'
import {rm} from 'node:fs/promises'
import {join} from 'node:path'
import {Readable} from 'node:stream'
import {pipeline} from 'node:stream/promises'
import {type Clock, systemClock} from '../support/clock.js'
import {makeDurableFolder, syncFolder} from '../support/durable-files.js'
import {BatonError} from '../support/errors.js'
import type {Database} from './database.js'
import {type FilePlace, newFileId, parseFileId} from './file-ids.js'
import * as files from './queries/files.js'

/** PostgreSQL sends a chunk as hex, and Node is slow to free a string of more than a million characters. */
const CHUNK_BYTES = 2 ** 18
/** How long a new file is kept before an execution's save has to mention it. */
const UNCLAIMED_MS = 3_600_000
/** How long a file is kept once it has been delivered, for a call that is sent twice. */
const RELEASED_MS = 15_000

/** Content too large to stay inside a run object. It is streamed both ways, and kept until no execution uses it. */
export class FileStore {
  constructor(
    private readonly database: Database,
    private readonly folder: string,
    private readonly place: FilePlace,
    private readonly clock: Clock = systemClock,
  ) {}

  /**
   * Gives the new file's id, once it would survive a power cut. It is on record before its first byte, so pruning also
   * finds a half-written one.
   */
  async write(content: AsyncIterable<Buffer>, executionId?: string): Promise<string> {
    const id = newFileId(this.place)
    await this.database.write(() => files.register(id, this.clock.now() + UNCLAIMED_MS, executionId))
    try {
      if (this.place === 'database') await this.writeChunks(id, content)
      else await this.writeToDisk(id, content)
    } catch (error) {
      await this.remove([id]).catch(() => {})
      throw error
    }
    return id
  }

  stream(id: string): Readable {
    if (parseFileId(id)?.place === 'filesystem') return createReadStream(this.pathOf(id))
    return Readable.from(this.readChunks(id), {objectMode: false})
  }

  has(id: string): Promise<boolean> {
    return this.database.read(() => files.isRegistered(id))
  }

  /** Has a file pruned soon, unless an execution uses it. It never rejects: such a file is pruned later in any case. */
  async release(id: string): Promise<void> {
    await this.database.write(() => files.checkAgainAt([id], this.clock.now() + RELEASED_MS)).catch(() => {})
  }

  /** Removes up to `limit` files that no execution uses, and says how many it looked at. */
  async prune(now: number, limit: number): Promise<number> {
    const {checked, unused} = await this.database.write(() => files.findUnused(now, limit))
    if (unused.length) await this.remove(unused)
    return checked
  }

  private async remove(ids: string[]): Promise<void> {
    for (const id of ids) if (parseFileId(id)?.place === 'filesystem') await rm(this.pathOf(id), {force: true})
    await this.database.write(() => files.forget(ids))
  }

  private pathOf(id: string): string {
    return join(this.folder, parseFileId(id)?.name ?? '')
  }

  private async writeToDisk(id: string, content: AsyncIterable<Buffer>): Promise<void> {
    await makeDurableFolder(this.folder)
    await pipeline(content, createWriteStream(this.pathOf(id), {mode: 0o600, flush: true}))
    await syncFolder(this.folder)
  }

  private async writeChunks(id: string, content: AsyncIterable<Buffer>): Promise<void> {
    // One buffer serves them all, as each is committed before the next is filled.
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES)
    let position = 0
    let filled = 0
    const flush = async (): Promise<void> => {
      await this.database.write(() => files.addChunk(id, position, chunk.subarray(0, filled)))
      position++
      filled = 0
    }
    for await (const piece of content) {
      for (let taken = 0; taken < piece.length; ) {
        if (filled === CHUNK_BYTES) await flush()
        const copied = piece.copy(chunk, filled, taken)
        taken += copied
        filled += copied
      }
    }
    await flush()
  }

  private async *readChunks(id: string): AsyncGenerator<Buffer> {
    for (let position = 0; ; position++) {
      const chunk = await this.database.read(() => files.chunk(id, position))
      if (chunk) yield chunk
      else if (position > 0) return
      else throw new BatonError('notFound', 'no-file', `The file ${id} is not in the file store.`)
    }
  }
}
