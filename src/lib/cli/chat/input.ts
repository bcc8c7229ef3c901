import {once} from 'node:events'
import {createInterface, type Interface} from 'node:readline'
import {canAsk} from '../terminal/prompts.js'

/** The lines of standard input that are not blank. On a terminal, each is prompted for. */
export class Input {
  private readonly reader: Interface
  private readonly lines: AsyncIterator<string>
  /** A read that was given up is still under way, and its line belongs to the next. */
  private reading: Promise<IteratorResult<string>> | undefined
  private isOpen = true

  constructor(private readonly interrupted: AbortSignal) {
    const output = canAsk() ? process.stderr : undefined
    this.reader = createInterface({input: process.stdin, output, signal: interrupted})
    this.lines = this.reader[Symbol.asyncIterator]()
    this.reader.once('close', () => {
      this.isOpen = false
    })
    // The terminal is raw while lines are read, so Ctrl-C arrives here and not as a signal.
    this.reader.on('SIGINT', () => process.kill(process.pid, 'SIGINT'))
  }

  /** Gives nothing at the end of the input, or once `signal` aborts. */
  async next(signal?: AbortSignal): Promise<string | undefined> {
    const isGivenUp = (): boolean => this.interrupted.aborted || signal?.aborted === true
    const givenUp = signal ? [once(signal, 'abort')] : []
    while (!isGivenUp()) {
      if (this.isOpen) this.reader.prompt(true)
      this.reading ??= this.lines.next()
      const {reading} = this
      await Promise.race([reading, ...givenUp])
      if (isGivenUp()) break
      this.reading = undefined
      const {done, value} = await reading
      if (done) break
      if (value.trim()) return value.replace(/^\uFEFF/, '')
    }
    return undefined
  }

  close(): void {
    this.reader.close()
  }
}
