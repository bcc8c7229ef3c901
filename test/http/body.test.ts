import {PassThrough, Readable} from 'node:stream'
import {buffer} from 'node:stream/consumers'
import {brotliCompressSync, constants, deflateRawSync, deflateSync, gzipSync} from 'node:zlib'
import fc from 'fast-check'
import {describe, expect, test} from 'vitest'
import {readBody} from '../../src/lib/http/calls/body.js'

const MIB = 2 ** 20
const JSON_TYPE = 'application/json'
const FORM = 'application/x-www-form-urlencoded'
const PARTS = 'multipart/form-data; boundary=cut'

const bytes = (text: string) => Buffer.from(text, 'latin1')
const brotli = (content) => brotliCompressSync(content, {params: {[constants.BROTLI_PARAM_QUALITY]: 2}})
const files = {
  async write(content, description) {
    const whole = Buffer.isBuffer(content) ? content : await buffer(content)
    return {...description, data: whole.toString('latin1'), bytes: whole.length}
  },
}

/** A list is sent piece by piece. */
function read(type: string, content, headers = {}, raw?) {
  const request = Object.assign(Readable.from([content].flat()).pipe(new PassThrough()), {
    headers: {'content-type': type, 'transfer-encoding': 'chunked', ...headers},
  })
  return readBody(request, raw, {maxBodyBytes: 16 * MIB, maxFileBytes: 20 * MIB}, files)
}

const multipart = (...parts: [string, string][]) =>
  bytes(`${parts.map(([head, content]) => `--cut\r\n${head}\r\n\r\n${content}\r\n`).join('')}--cut--\r\n`)
const named = (parameters: string) => `Content-Disposition: form-data; ${parameters}`

describe('content encodings', () => {
  test.for([
    ['UTF-8', Buffer.from],
    ['none', Buffer.from],
    ['', Buffer.from],
    ['X-Gzip', gzipSync],
    ['deflate', deflateSync],
    ['deflate', deflateRawSync],
    ['gzip, identity, br', (text) => brotli(gzipSync(text))],
  ])('"%s" is read', async ([encoding, pack]) => {
    expect((await read(JSON_TYPE, pack('{"id":7}'), {'content-encoding': encoding})).json).toEqual({id: 7})
  })

  test.for([
    ['zstd', 415],
    ['gzip, gzip, gzip, gzip', 415],
    ['gzip', 422],
  ])('"%s" for a plain body is refused with %i', async ([encoding, status]) => {
    await expect(read(JSON_TYPE, '{}', {'content-encoding': encoding})).rejects.toMatchObject({status})
  })

  test.for([JSON_TYPE, 'application/pdf', PARTS])('%s cannot unpack far beyond its size', async (type) => {
    const content = multipart([named('name="a"; filename="a"'), '0'.repeat(8 * MIB)])
    await expect(read(type, brotli(content), {'content-encoding': 'br'})).rejects.toMatchObject({
      status: 413,
      message: expect.stringMatching(/unpacks/),
    })
  })

  test('a large export, as repetitive as real ones are, is unpacked', async () => {
    const rows = Array.from({length: 100_000}, (_, id) => ({id, state: 'open', note: 'nothing to report today'}))
    const {json} = await read(JSON_TYPE, gzipSync(JSON.stringify(rows)), {'content-encoding': 'gzip'})
    expect(json).toHaveLength(rows.length)
  })
})

test.for([
  [JSON_TYPE, '{},'],
  [FORM, 'a&'],
  ['text/xml', '<a/>'],
])('%s with millions of values is refused before it is parsed', async ([type, value]) => {
  await expect(read(type, value.repeat(2_200_000))).rejects.toMatchObject({
    status: 413,
    message: expect.stringMatching(/values/),
  })
})

test('XML is refused once it is too deep, however wide it may be', async () => {
  await expect(read('text/xml', '<a>'.repeat(300))).rejects.toMatchObject({hint: expect.stringMatching(/levels deep/)})
  expect((await read('text/xml', `<A>${'<B>1</B><b/>'.repeat(300)}</A>`)).json.a.b).toHaveLength(600)
})

test('what a JSON string holds does not count as values', async () => {
  const text = '",'.repeat(5_000_000)
  expect((await read(JSON_TYPE, JSON.stringify(text))).json === text).toBe(true)
})

describe('charsets', () => {
  test.for([
    [`${FORM}; charset=ISO-8859-1`, 'K%F6ln=%80+5&b=\xe9', {Köln: '€ 5', b: 'é'}],
    [`${FORM}; charset="Shift_JIS"`, 'a=%83A', {a: 'ア'}],
    [FORM, '_charset_=windows-1251&a=%E4%E0', {_charset_: 'windows-1251', a: 'да'}],
    [FORM, 'a=100%+\xc3\xa9&a=%2B=&&b', {a: ['100% é', '+='], b: ''}],
    ['text/plain; charset=latin1', '\x93a\x94', '“a”'],
    [JSON_TYPE, '\xff\xfe[\0]\0', []],
    ['text/xml', '<?xml version="1.0" encoding="ISO-8859-2"?><a>\xb3</a>', {a: 'ł'}],
    [PARTS, multipart([`${named('name=a')}\r\nContent-Type: text/plain; charset=koi8-r`, '\xc4\xc1']), {a: 'да'}],
  ])('%s is read as it declares', async ([type, content, json]) => {
    expect((await read(type, bytes(content))).json).toEqual(json)
  })

  test.for([
    [FORM, 'a=K%F6ln'],
    [JSON_TYPE, '"K\xf6ln"'],
    [PARTS, multipart([named('name=a'), 'K\xf6ln'])],
  ])('%s that is not UTF-8, and does not say so, is refused', async ([type, content]) => {
    await expect(read(type, bytes(content))).rejects.toMatchObject({
      status: 422,
      hint: expect.stringMatching(/charset/),
    })
  })

  test('unless its bytes are kept too', async () => {
    expect((await read('text/plain', bytes('K\xf6ln'), {}, 'also')).raw.data).toBe('K\xf6ln')
  })
})

describe('multipart', () => {
  test.for([
    [named('filename="scan.txt"'), 'one', 'data', 'scan.txt'],
    ['Content-Type: application/pdf', 'one', 'data', undefined],
    ['Content-Disposition: attachment; name=a; filename=C:\\my scan.txt', 'one', 'a', 'my scan.txt'],
    [named(`name="\xc3\xa9"; filename="x"; filename*=UTF-8''..%2F%C3%A9.txt`), 'one', 'é', 'é.txt'],
    [`${named('name=a; filename=b')}\r\nContent-Transfer-Encoding: base64`, 'b2\r\n5l', 'a', 'b'],
  ])('a part with %j is a file', async ([head, content, field, fileName]) => {
    expect((await read(PARTS, multipart([head, content]))).files).toMatchObject([
      {field, binary: {fileName, data: 'one'}},
    ])
  })

  test.for([
    ['name=a', 16],
    ['name=a; filename=b', 20],
  ])('a part with %s is refused beyond %i MiB', async ([parameters, limit]) => {
    const whole = multipart([named(parameters), 'x'.repeat((limit + 2) * MIB)])
    const pieces = Array.from({length: limit + 3}, (_, n) => whole.subarray(n * MIB, (n + 1) * MIB))
    await expect(read(PARTS, pieces)).rejects.toMatchObject({
      status: 413,
      message: expect.stringContaining(`${limit * MIB}`),
    })
  })

  test('parts arrive whole wherever the pieces of the request end, and a request cut short is refused', async () => {
    const content = fc
      .array(fc.constantFrom('\r\n', '\r\n--cu', '-', 'a', 'x'.repeat(70_000)), {maxLength: 4})
      .map((pieces) => pieces.join(''))
    const distances = fc.array(fc.integer({min: -12, max: 12}), {minLength: 1, maxLength: 4})
    await fc.assert(
      fc.asyncProperty(fc.array(content, {minLength: 1, maxLength: 4}), distances, async (contents, distances) => {
        const whole = multipart(...contents.map((each) => [named('name=a; filename=b'), each]))
        const ends = [...whole.toString('latin1').matchAll(/--cut/g)]
          .flatMap(({index}) => distances.map((distance) => Math.max(0, index + distance)))
          .sort((a, b) => a - b)
        const pieces = [0, ...ends].map((start, index) => whole.subarray(start, ends[index]))
        expect((await read(PARTS, pieces)).files.map(({binary}) => binary.data)).toEqual(contents)
        await expect(read(PARTS, whole.subarray(0, -6))).rejects.toMatchObject({status: 422})
      }),
      {seed: 1, numRuns: 100},
    )
  })
})
