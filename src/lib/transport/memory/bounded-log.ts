import {randomBytes} from 'node:crypto'
import {type LogPlace, type LogSlice, MAX_SLICE_ENTRIES} from '../cache.js'

export const newLogId = (): string => randomBytes(4).toString('hex')

export class BoundedLog {
  private readonly id = newLogId()
  private readonly entries = new Map<number, string>()
  private first = 0
  private bytes = 0

  append(entries: readonly string[], maxBytes: number): void {
    for (const entry of entries) {
      this.entries.set(this.first + this.entries.size, entry)
      this.bytes += Buffer.byteLength(entry)
    }
    while (this.bytes > maxBytes && this.entries.size > 1) {
      this.bytes -= Buffer.byteLength(this.entryAt(this.first))
      this.entries.delete(this.first++)
    }
  }

  read(from?: LogPlace): LogSlice {
    const position = Math.max(this.first, from?.logId === this.id ? from.position : 0)
    const length = Math.min(MAX_SLICE_ENTRIES, this.first + this.entries.size - position)
    return {logId: this.id, position, entries: Array.from({length}, (_, offset) => this.entryAt(position + offset))}
  }

  private entryAt(position: number): string {
    return this.entries.get(position) as string
  }
}
