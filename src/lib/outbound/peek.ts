import {Readable} from 'node:stream'

/** Reads at least `bytes` of a body that has so many. `whole` takes the body's place, and still begins with them. */
export async function peek(body: Readable, bytes: number): Promise<{head: Buffer; whole: Readable}> {
  const source: AsyncIterableIterator<Buffer> = body[Symbol.asyncIterator]()
  const pieces: Buffer[] = []
  for (let length = 0; length < bytes; ) {
    const {done, value} = await source.next()
    if (done) break
    pieces.push(value)
    length += value.length
  }
  async function* all(): AsyncGenerator<Buffer> {
    yield* pieces
    yield* source
  }
  const whole = Readable.from(all(), {objectMode: false}).once('close', () => body.destroy())
  return {head: Buffer.concat(pieces), whole}
}
