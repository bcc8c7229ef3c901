import {once} from 'node:events'
import {PassThrough, Readable} from 'node:stream'
import {buffer} from 'node:stream/consumers'
import type {FileDescription, Files} from '../../engine/host.js'
import type {BinaryData} from '../../workflow/items.js'
import type {Peer} from '../channel.js'
import type {Briefing, NodeServices} from '../protocol.js'

/** The file store, reached through the parent a piece at a time, so that no large file is ever whole in a message. */
export class RemoteFiles implements Files {
  private readonly written: BinaryData[] = []
  private readonly sources = new WeakMap<object, BinaryData>()
  private byId: Map<string | undefined, BinaryData> | undefined

  constructor(
    private readonly parent: Peer<NodeServices>,
    private readonly inputs: Briefing['inputs'],
  ) {}

  async write(content: Buffer | Readable, description: FileDescription): Promise<BinaryData> {
    const pieces = (Buffer.isBuffer(content) ? slices(content) : asReadable(content))[Symbol.asyncIterator]()
    const next = async (): Promise<Buffer | undefined> => {
      const {done, value} = await pieces.next()
      return done ? undefined : Buffer.from(value)
    }
    try {
      const binary = await this.parent.call('writeFile', description, {next})
      this.written.push(binary)
      this.byId?.set(binary.id, binary)
      return binary
    } finally {
      await pieces.return?.(undefined)
    }
  }

  async read(binary: BinaryData): Promise<Buffer> {
    return binary.id ? buffer(this.stream(binary)) : Buffer.from(binary.data, 'base64')
  }

  /** Nothing is fetched until the stream is read. */
  stream(binary: BinaryData): Readable {
    const stream = Readable.from(this.piecesOf(binary), {objectMode: false})
    this.sources.set(stream, binary)
    return stream
  }

  /** The file behind a stream of ours that has not been read from. */
  sourceOf(stream: Readable): BinaryData | undefined {
    return stream.readableDidRead ? undefined : this.sources.get(stream)
  }

  /** A node can name only the files of its input, and those that it wrote. */
  withId(id: string): BinaryData | undefined {
    if (!this.byId) {
      const given = this.inputs.flatMap((items) => items ?? []).flatMap(({binary}) => Object.values(binary ?? {}))
      this.byId = new Map([...given, ...this.written].map((binary) => [binary.id, binary]))
    }
    return this.byId.get(id)
  }

  private async *piecesOf(binary: BinaryData): AsyncGenerator<Buffer> {
    if (!binary.id) return yield Buffer.from(binary.data, 'base64')
    const relay = new PassThrough()
    const closed = new AbortController()
    const piece = async (bytes: Buffer): Promise<void> => {
      if (!relay.write(bytes)) await once(relay, 'drain', {signal: closed.signal})
    }
    relay.on('error', () => {}).once('close', () => closed.abort())
    this.parent.call('readFile', binary, {piece}).then(
      () => relay.end(),
      (error) => relay.destroy(error),
    )
    yield* relay
  }
}

const PIECE_BYTES = 2 ** 20

async function* slices(bytes: Buffer): AsyncGenerator<Buffer> {
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES)
}

/** Libraries also hand over streams of the old kind, which can only be piped. */
export function asReadable(stream: Readable): Readable {
  if (Symbol.asyncIterator in (stream as object)) return stream
  const modern = new PassThrough()
  return stream.on('error', (error) => modern.destroy(error)).pipe(modern)
}
