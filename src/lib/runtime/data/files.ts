import {basename, dirname, extname} from 'node:path'
import {Readable} from 'node:stream'
import {buffer} from 'node:stream/consumers'
import type {FileDescription, Files} from '../../engine/host.js'
import type {FileStore} from '../../store/file-store.js'
import type {BinaryData} from '../../workflow/items.js'

const MAX_INLINE_BYTES = 64 * 1024
const SIZE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB']

/** Binary data as items hold it: inline while it is small, else as a reference into the file store. */
export class BinaryFiles implements Files {
  constructor(
    private readonly store: Pick<FileStore, 'write' | 'stream'>,
    /** The execution that keeps new files alive until a save mentions them. */
    private readonly executionId?: string,
  ) {}

  async write(content: Buffer | Readable, description: FileDescription): Promise<BinaryData> {
    const source: AsyncIterator<Buffer | string> = (Buffer.isBuffer(content) ? Readable.from([content]) : content)[
      Symbol.asyncIterator
    ]()
    let bytes = 0
    const next = async (): Promise<Buffer | undefined> => {
      const {done, value} = await source.next()
      if (done) return undefined
      const piece = Buffer.isBuffer(value) ? value : Buffer.from(value)
      bytes += piece.length
      return piece
    }
    const head: Buffer[] = []
    while (bytes <= MAX_INLINE_BYTES) {
      const piece = await next()
      if (!piece) return {data: Buffer.concat(head).toString('base64'), ...(await describe(description, bytes))}
      head.push(piece)
    }
    async function* whole(): AsyncGenerator<Buffer> {
      yield* head.splice(0)
      for (let piece = await next(); piece; piece = await next()) yield piece
    }
    const id = await this.store.write(whole(), this.executionId).finally(() => source.return?.())
    return {data: 'filesystem-v2', id, ...(await describe(description, bytes))}
  }

  async read(binary: BinaryData): Promise<Buffer> {
    return binary.id ? buffer(this.store.stream(binary.id)) : Buffer.from(binary.data, 'base64')
  }

  stream(binary: BinaryData): Readable {
    if (binary.id) return this.store.stream(binary.id)
    return Readable.from([Buffer.from(binary.data, 'base64')], {objectMode: false})
  }
}

async function describe(
  {fileName, mimeType: given}: FileDescription,
  bytes: number,
): Promise<Omit<BinaryData, 'data'>> {
  const {default: mime} = await import('mime-types')
  const mimeType = given || (fileName && mime.lookup(fileName)) || 'text/plain'
  const directory = fileName && dirname(fileName)
  return {
    mimeType,
    fileType: fileTypeOf(mimeType),
    fileExtension: (fileName && extname(fileName).slice(1)) || mime.extension(mimeType) || undefined,
    directory: directory === '.' ? undefined : directory,
    fileName: fileName && basename(fileName),
    fileSize: formatSize(bytes),
    bytes,
  }
}

function fileTypeOf(mimeType: string): string | undefined {
  if (mimeType.startsWith('application/json')) return 'json'
  if (mimeType.startsWith('text/html')) return 'html'
  if (mimeType.startsWith('application/pdf')) return 'pdf'
  if (mimeType.startsWith('application/javascript')) return 'text'
  return /^(image|audio|video|text)\//.exec(mimeType)?.[1]
}

function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), SIZE_UNITS.length - 1)
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${SIZE_UNITS[power]}`
}
