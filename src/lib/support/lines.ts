// Messages between processes, one a line. JSON holds no raw tab or newline, so nothing is escaped twice.
import type {Readable, Writable} from 'node:stream'

/** Just below the longest string that V8 allows. */
const MAX_LINE = 500_000_000

/** Hands over the lines of each chunk together. `readline` would also break at U+2028, which JSON leaves as it is. */
export function readLines(stream: Readable, onLines: (lines: string[]) => void): void {
  let partial = ''
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = chunk.split('\n')
    if (partial.length > MAX_LINE) return void stream.destroy(new RangeError('A message is larger than 500 MB'))
    lines[0] = partial + lines[0]
    partial = lines.pop() as string
    if (lines.length > 0) onLines(lines)
  })
}

/** All that is written in one turn of the event loop shares one write, unless it grows beyond `maxUnsent` characters. */
export class LineWriter {
  private unsent = ''

  constructor(
    private readonly stream: Writable,
    private readonly maxUnsent = Number.POSITIVE_INFINITY,
  ) {}

  /** About how many characters the other end has yet to take. */
  get backlog(): number {
    return this.stream.writableLength + this.unsent.length
  }

  /** `line` ends with its newline. */
  write(line: string): void {
    if (!this.unsent) setImmediate(this.flush)
    this.unsent += line
    if (this.unsent.length > this.maxUnsent) this.flush()
  }

  private readonly flush = (): void => {
    if (this.unsent && this.stream.writable) this.stream.write(this.unsent)
    this.unsent = ''
  }
}

/** A frame is a line of three fields with tabs between them, so that its body can be passed on unparsed. */
export type OnFrame = (type: string, tag: string, body: string) => void

export function frameLine(type: string, tag: string | number, body: string): string {
  return `${type}\t${tag}\t${body}\n`
}

export function splitFrame(line: string, onFrame: OnFrame): void {
  const typeEnd = line.indexOf('\t')
  const tagEnd = line.indexOf('\t', typeEnd + 1)
  onFrame(line.slice(0, typeEnd), line.slice(typeEnd + 1, tagEnd), line.slice(tagEnd + 1))
}
