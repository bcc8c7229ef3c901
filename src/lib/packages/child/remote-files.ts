import {once} from 'node:events'
import {PassThrough, Readable} from 'node:stream'
import {buffer} from 'node:stream/consumers'
import mapValues from 'lodash-es/mapValues.js'
import type {FileDescription, Files} from '../../engine/host.js'
import type {BinaryData} from '../../workflow/items.js'
import type {Peer} from '../call-channel.js'
import type {CallFacts, NodeServices} from '../protocol.js'

/** In n8n every file has an id, and nodes choose how to upload by that. So one that is inline is lent an id here. */
const INLINE = 'inline:'

const isStored = ({id}: BinaryData): boolean => Boolean(id) && !id?.startsWith(INLINE)

export function withoutLentIds(binary: Record<string, BinaryData>): Record<string, BinaryData> {
  return mapValues(binary, (file) => (file?.id?.startsWith(INLINE) ? {...file, id: undefined} : file))
}

/** The file store, reached through the parent a piece at a time, so that no large file is ever whole in a message. */
export class RemoteFiles implements Files {
  private readonly sources = new WeakMap<object, BinaryData>()
  private readonly byId = new Map<string | undefined, BinaryData>()

  constructor(
    private readonly parent: Peer<NodeServices>,
    inputs: CallFacts['inputs'],
  ) {
    for (const {binary = {}} of inputs.flatMap((items) => items ?? [])) {
      for (const file of Object.values(binary)) {
        file.bytes ??= file.id ? undefined : Buffer.byteLength(file.data, 'base64')
        file.id ??= `${INLINE}${this.byId.size}`
        this.byId.set(file.id, file)
      }
    }
  }

  async write(content: Buffer | Readable, description: FileDescription): Promise<BinaryData> {
    const pieces = (Buffer.isBuffer(content) ? slices(content) : asReadable(content))[Symbol.asyncIterator]()
    const next = async (): Promise<Buffer | undefined> => {
      const {done, value} = await pieces.next()
      return done ? undefined : Buffer.from(value)
    }
    try {
      const binary = await this.parent.call('writeFile', description, {next})
      this.byId.set(binary.id, binary)
      return binary
    } finally {
      await pieces.return?.(undefined)
    }
  }

  async read(binary: BinaryData): Promise<Buffer> {
    return isStored(binary) ? buffer(this.stream(binary)) : Buffer.from(binary.data, 'base64')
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
    return this.byId.get(id)
  }

  private async *piecesOf(binary: BinaryData): AsyncGenerator<Buffer> {
    if (!isStored(binary)) return yield Buffer.from(binary.data, 'base64')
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
