import {randomBytes} from 'node:crypto'
import {type LogPlace, type LogSlice, MAX_SLICE_ENTRIES} from '../cache.js'

export const newLogId = (): string => randomBytes(4).toString('hex')

export class BoundedLog {
  private readonly id = newLogId()
  /** Outside the heap, which V8 would let grow to several times what it holds. */
  private readonly entries = new Map<number, Buffer>()
  private first = 0
  bytes = 0

  append(entries: readonly string[], maxBytes: number): void {
    for (const entry of entries) {
      const bytes = Buffer.from(entry)
      this.entries.set(this.first + this.entries.size, bytes)
      this.bytes += bytes.length
    }
    while (this.bytes > maxBytes && this.entries.size > 1) {
      this.bytes -= this.entryAt(this.first).length
      this.entries.delete(this.first++)
    }
  }

  empty(): void {
    this.first += this.entries.size
    this.entries.clear()
    this.bytes = 0
  }

  read(from?: LogPlace): LogSlice {
    const position = Math.max(this.first, from?.logId === this.id ? from.position : 0)
    const length = Math.min(MAX_SLICE_ENTRIES, this.first + this.entries.size - position)
    return {
      logId: this.id,
      position,
      entries: Array.from({length}, (_, offset) => this.entryAt(position + offset).toString()),
    }
  }

  private entryAt(position: number): Buffer {
    return this.entries.get(position) as Buffer
  }
}
