import {crc32} from 'node:zlib'
import {CFB} from '@e965/xlsx'
import {unzipSync, zipSync} from 'fflate'
import {NodeOperationError} from '../../../engine/errors.js'
import {withTimeLimit} from '../../../sandbox/time-limit.js'

export const MAX_UNPACKED_BYTES = 256 * 2 ** 20
const COMPOUND_FILE = 'd0cf11e0a1b11ae1'

/** A workbook's bytes as SheetJS can safely be given them. Throws if the container of its parts is damaged. */
export function checkedContent(file: Buffer): Buffer {
  if (isZip(file)) return unpacked(file)
  if (file.toString('hex', 0, 8) === COMPOUND_FILE) checkCompoundFile(file)
  return file
}

export function isZip(file: Buffer): boolean {
  return file.toString('latin1', 0, 2) === 'PK' && (file[2] ?? 0) < 9
}

/**
 * SheetJS inflates without limit, so it gets the archive repacked with no compression.
 * fflate gives an entry only the room that it declares, which makes the declared sizes a firm bound.
 */
function unpacked(file: Buffer): Buffer {
  let packedBytes = 0
  let unpackedBytes = 0
  const entries = unzipSync(file, {
    filter({size, originalSize}) {
      packedBytes += size
      unpackedBytes += originalSize
      if (packedBytes <= file.length && unpackedBytes <= MAX_UNPACKED_BYTES) return true
      throw new NodeOperationError(`The spreadsheet unpacks to more than ${MAX_UNPACKED_BYTES / 2 ** 20} MiB`)
    },
  })
  checkSums(file, entries)
  const {buffer, byteOffset, byteLength} = zipSync(entries, {level: 0})
  return Buffer.from(buffer, byteOffset, byteLength)
}

/**
 * Damaged bytes often inflate to other cells, and neither library checks or gives an entry's CRC.
 * The archive holds each one, so a CRC that is nowhere in it shows damage.
 */
function checkSums(archive: Buffer, entries: Record<string, Uint8Array>): void {
  const sum = Buffer.alloc(4)
  let at = 0
  for (const [name, content] of Object.entries(entries)) {
    sum.writeUInt32LE(crc32(content))
    // The sums nearly always come in the order of the entries, which makes this one pass.
    at = archive.indexOf(sum, at)
    if (at < 0) at = archive.indexOf(sum)
    if (at < 0) throw new Error(`its part '${name}' is damaged`)
  }
}

/** SheetJS follows a circle in the directory of an XLS file for ever. A sound one takes it a few milliseconds a MiB. */
function checkCompoundFile(file: Buffer): void {
  const limitMs = 1000 + 50 * Math.floor(file.length / 2 ** 20)
  try {
    withTimeLimit(limitMs, () => CFB.read(file, {type: 'buffer'}))
  } catch (cause) {
    throw new Error('its directory is damaged', {cause})
  }
}
