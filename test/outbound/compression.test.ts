import {buffer} from 'node:stream/consumers'
import {brotliCompressSync, deflateRawSync, deflateSync, gzipSync} from 'node:zlib'
import {expect, test} from 'vitest'
import {createUnpacker} from '../../src/lib/outbound/compression.js'

const TEXT = 'All the same, all the same'

test.for([deflateSync, deflateRawSync, gzipSync])('each kind of deflate is told by one byte or two', async (pack) => {
  const packed = pack(TEXT)
  for (const length of [1, 2]) {
    expect(`${await buffer(createUnpacker('deflate', packed.subarray(0, length)).end(packed))}`).toBe(TEXT)
  }
})

test.for([
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
] as const)('%s that is cut short is an error unless it may end early', async ([coding, pack]) => {
  const cut = pack(TEXT).subarray(0, -1)
  await expect(buffer(createUnpacker(coding, cut).end(cut))).rejects.toThrow(/unexpected end/)
  expect(`${await buffer(createUnpacker(coding, cut, {mayEndEarly: true}).end(cut))}`).toMatch(/^All the same/)
})
