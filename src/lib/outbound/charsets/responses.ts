// The text of what a service answered. It is always read, by a guess if need be.
import {isUtf8} from 'node:buffer'
import {parameterOf} from '../../support/headers.js'
import {namesUtf8} from './utf8.js'

/** How much of a text is searched for its charset. */
const SAMPLE_BYTES = 64 * 1024
/** The confidence that chardet gives a charset when too few bytes speak for or against it. */
const MERELY_POSSIBLE = 10

/** As a browser reads it: by its byte order mark, its header's charset, its own declaration, or else a guess. */
export async function decodeResponse(bytes: Buffer, contentType: unknown): Promise<string> {
  const declared = parameterOf(`${contentType}`, 'charset')?.match(/[\w-]+/)?.[0]
  if (declared ? namesUtf8(declared) : isUtf8(bytes)) return new TextDecoder().decode(bytes)
  const [{default: iconv}, {getEncoding}] = await Promise.all([
    import('iconv-lite'),
    import('encoding-sniffer/sniffer'),
  ])
  const isUnknownToBrowsers = declared && !isWebEncoding(declared)
  if (isUnknownToBrowsers && iconv.encodingExists(declared)) return iconv.decode(bytes, declared)
  const encoding = getEncoding(bytes, {
    maxBytes: SAMPLE_BYTES,
    transportLayerEncodingLabel: declared,
    defaultEncoding: declared && !isUnknownToBrowsers ? undefined : await guess(bytes),
  })
  return iconv.encodingExists(encoding) ? iconv.decode(bytes, encoding) : new TextDecoder(encoding).decode(bytes)
}

function isWebEncoding(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label))
  } catch {
    return false
  }
}

async function guess(bytes: Buffer): Promise<string | undefined> {
  if (isUtf8(bytes)) return 'utf-8'
  // A page may begin with a great deal of script, which tells nothing.
  const start = Math.max(0, bytes.findIndex((byte) => byte > 0x7f) - 1024)
  const [best] = (await import('chardet')).analyse(bytes.subarray(start, start + SAMPLE_BYTES))
  return best && best.confidence > MERELY_POSSIBLE ? best.name : undefined
}
