import {isUtf8} from 'node:buffer'
import iconv from 'iconv-lite'
import {NodeOperationError} from '../../engine/errors.js'

/** n8n offers its options on the byte order mark only once one of these has been chosen. */
const HAVE_BOM_OPTIONS = new Set<string | undefined>(['utf8', 'cesu8', 'ucs2'])

export function encodeText(text: string, {encoding, addBOM}: {encoding?: string; addBOM: boolean}): Buffer {
  return iconv.encode(text, known(encoding ?? 'utf8'), HAVE_BOM_OPTIONS.has(encoding) ? {addBOM} : {})
}

/** When no encoding is chosen, n8n guesses it, and workflows rely on that. */
export async function decodeText(file: Buffer, options: {encoding?: string; stripBOM: boolean}): Promise<string> {
  const {encoding, stripBOM} = options
  const guess = async (): Promise<string> =>
    (isUtf8(file) ? undefined : (await import('chardet')).detect(file)) ?? 'utf8'
  return iconv.decode(file, known(encoding ?? (await guess())), {stripBOM: stripBOM || !HAVE_BOM_OPTIONS.has(encoding)})
}

function known(encoding: string): string {
  if (iconv.encodingExists(encoding)) return encoding
  throw new NodeOperationError(`The encoding '${encoding}' is not known`, {parameter: 'options.encoding'})
}
