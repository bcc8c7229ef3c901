import {Readable} from 'node:stream'
import {buffer} from 'node:stream/consumers'
import chardet from 'chardet'
import iconv from 'iconv-lite'
import mime from 'mime-types'
import {isJsonObject} from '../../support/json.js'
import type {BinaryData} from '../../workflow/items.js'
import type {Loose} from './classes.js'
import type {NodeCall} from './node-call.js'
import {asReadable} from './remote-files.js'

type Content = Buffer | Readable

const isStream = (content: unknown): content is Readable =>
  typeof (content as Readable | undefined)?.pipe === 'function'
const bytesOf = async (content: Content): Promise<Buffer> =>
  isStream(content) ? buffer(asReadable(content)) : Buffer.from(content)

export function binaryHelpers(call: NodeCall): Loose {
  const {files} = call
  const withId = (id: string): BinaryData => {
    const binary = files.withId(id)
    if (!binary) throw call.failure(`The node's input holds no file with the id ${id}`)
    return binary
  }
  return {
    prepareBinaryData: (content: Content, path?: string, type?: string) => prepareBinary(call, content, path, type),
    async setBinaryDataBuffer(binary: BinaryData, content: Content) {
      const {data, id, fileSize, bytes} = await files.write(content, binary)
      return Object.assign(binary, {data, id, fileSize, bytes})
    },
    binaryToBuffer: bytesOf,
    binaryToString: async (content: Content, encoding = 'utf8') => iconv.decode(await bytesOf(content), encoding),
    detectBinaryEncoding: (bytes: Buffer) => chardet.detect(bytes),
    getBinaryStream: async (id: string, size?: number) =>
      size ? Readable.from(inPiecesOf(size, files.stream(withId(id)))) : files.stream(withId(id)),
    async getBinaryMetadata(id: string) {
      const {fileName, mimeType, bytes} = withId(id)
      return {fileName, mimeType, fileSize: bytes}
    },
    ...call.lacking('copyBinaryFile', 'getBinaryPath', 'createBinarySignedUrl'),
  }
}

/** Resumable uploads send each piece as one request, and services insist on its size. */
async function* inPiecesOf(size: number, stream: Readable): AsyncGenerator<Buffer> {
  let held: Buffer[] = []
  let bytes = 0
  for await (const piece of stream) {
    held.push(piece)
    for (bytes += piece.length; bytes >= size; bytes -= size) {
      const whole = Buffer.concat(held)
      held = [whole.subarray(size)]
      yield whole.subarray(0, size)
    }
  }
  if (bytes > 0) yield Buffer.concat(held)
}

/** The type comes from the node, else the response, the file's name, or the content itself. */
export async function prepareBinary(call: NodeCall, given: Content, path?: string, type?: string): Promise<BinaryData> {
  const content: Content = isStream(given) || Buffer.isBuffer(given) ? given : Buffer.from(given)
  const fileName = path || undefined
  const declared = (content as {headers?: Loose}).headers?.['content-type']?.toString().split(';')[0]
  let mimeType = type || declared || (fileName && mime.lookup(fileName)) || undefined
  if (!mimeType && !isStream(content)) mimeType = (await (await import('file-type')).fileTypeFromBuffer(content))?.mime
  const binary = await call.files.write(content, {fileName, mimeType})
  // A type that is only assumed gives no extension.
  return mimeType || fileName?.includes('.') ? binary : {...binary, fileExtension: undefined}
}

/** The file that a parameter names, or that it holds itself. */
export function fileOf(call: NodeCall, itemIndex: number, field: string | BinaryData, inputIndex = 0): BinaryData {
  if (isJsonObject(field)) return field as BinaryData
  const {binary} = call.facts.inputs[inputIndex]?.[itemIndex] ?? {}
  const name = `${field}`
  const file = binary && Object.hasOwn(binary, name) ? binary[name] : undefined
  if (file) return file
  const message = binary
    ? `The item has no binary field '${name}' [item ${itemIndex}]`
    : `The item holds no files, so it has no binary field '${name}' [item ${itemIndex}]`
  throw call.failure(message, {itemIndex})
}
