import {clearScreenDown, moveCursor} from 'node:readline'

const [NO_WRAP, WRAP] = ['\x1b[?7l', '\x1b[?7h']

/** Lines that are redrawn in place on a terminal. Anywhere else, nothing is drawn. */
export class LiveView {
  private height = 0

  constructor(private readonly stream: NodeJS.WriteStream) {}

  draw(lines: readonly string[]): void {
    if (!this.stream.isTTY) return
    // A line that wrapped or scrolled away could not be taken back.
    const shown = lines.slice(0, Math.max(1, (this.stream.rows || 24) - 1))
    this.stream.cork()
    this.clear()
    this.stream.write(`${NO_WRAP}${shown.join('\n')}${WRAP}\n`)
    this.stream.uncork()
    this.height = shown.length
  }

  clear(): void {
    if (this.height === 0) return
    moveCursor(this.stream, 0, -this.height)
    clearScreenDown(this.stream)
    this.height = 0
  }
}

export function progressBar(fraction: number, width = 30): string {
  const full = Math.round(width * Math.min(1, fraction))
  return '█'.repeat(full) + '░'.repeat(width - full)
}
