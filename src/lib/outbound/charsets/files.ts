// The text of a file, in the encodings that n8n's file nodes offer and by their rules.
import {isUtf8} from 'node:buffer'
import iconv from 'iconv-lite'
import {NodeOperationError} from '../../engine/errors.js'
import {namesUtf8} from './utf8.js'

/** n8n offers its options on the byte order mark only once one of these has been chosen. */
const HAVE_BOM_OPTIONS = new Set<string | undefined>(['utf8', 'cesu8', 'ucs2'])
/** Files that go by these names are nearly always windows-1252, which is how browsers read them. */
const WESTERN = /^(ascii|latin1|iso-?8859-?1|windows-?1252)$/i
/** The mark of UTF-32 begins like that of UTF-16, so it comes first. */
const MARKED = ['utf8', 'utf32le', 'utf32be', 'utf16le', 'utf16be']

export function encodeFile(text: string, {encoding, addBOM}: {encoding?: string; addBOM: boolean}): Buffer {
  return iconv.encode(text, known(encoding ?? 'utf8'), HAVE_BOM_OPTIONS.has(encoding) ? {addBOM} : {})
}

/** When no encoding is chosen and the file is not Unicode, n8n guesses it, and workflows rely on that. */
export async function decodeFile(file: Buffer, options: {encoding?: string; stripBOM: boolean}): Promise<string> {
  const {encoding, stripBOM} = options
  const likeliest = encoding ?? unicodeOf(file) ?? (await guess(file))
  return decode(file, likeliest, stripBOM || !HAVE_BOM_OPTIONS.has(encoding))
}

/** Fails rather than guess. As in a browser, a byte order mark outranks the chosen encoding. */
export function decodeFileStrictly(file: Buffer, options: {encoding?: string; stripBOM: boolean}): string {
  const encoding = markOf(file) ?? (options.encoding || unicodeOf(file) || 'utf8')
  // UTF-16 with no mark can pass for UTF-8 in any script, but has a zero in its first line break.
  if (
    encoding === 'utf8' &&
    !options.encoding &&
    file.subarray(0, file.indexOf('\n') + 2).includes(0) &&
    isUtf8(file)
  ) {
    const message = 'The file seems to be UTF-16 with no byte order mark. Set the Encoding option'
    throw new NodeOperationError(message, {parameter: 'options.encoding'})
  }
  if (namesUtf8(encoding) && !isUtf8(file)) {
    const message = 'The file is not UTF-8. Set the Encoding option: latin1 reads files from Western Windows programs'
    throw new NodeOperationError(message, {parameter: 'options.encoding'})
  }
  return decode(file, encoding, options.stripBOM)
}

function markOf(file: Buffer): string | undefined {
  return MARKED.find((encoding) => file.subarray(0, 4).indexOf(iconv.encode('\ufeff', encoding)) === 0)
}

/** UTF-16 with no mark can pass for UTF-8, but no text in UTF-8 has a zero among its first two bytes. */
function unicodeOf(file: Buffer): string | undefined {
  return markOf(file) ?? (file.subarray(0, 2).includes(0) ? 'utf16' : isUtf8(file) ? 'utf8' : undefined)
}

/** An XML document or a page may name its encoding. Otherwise the frequency of its bytes decides. */
async function guess(file: Buffer): Promise<string> {
  const [{getEncoding}, {detect}] = await Promise.all([import('encoding-sniffer'), import('chardet')])
  const declared = getEncoding(file, {defaultEncoding: 'UTF-8'})
  return declared === 'UTF-8' ? (detect(file) ?? 'utf8') : declared
}

function decode(file: Buffer, encoding: string, stripBOM: boolean): string {
  if (!WESTERN.test(encoding)) return iconv.decode(file, known(encoding), {stripBOM})
  // The five bytes that windows-1252 leaves unused keep their value, so nothing is lost.
  return iconv.decode(file, 'windows1252').replace(/\ufffd/g, (_, at: number) => file.toString('latin1', at, at + 1))
}

function known(encoding: string): string {
  if (iconv.encodingExists(encoding)) return encoding
  throw new NodeOperationError(`The encoding '${encoding}' is not known`, {parameter: 'options.encoding'})
}
