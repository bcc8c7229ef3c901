import {expect, test} from 'vitest'
import {answered, callOut, serve} from '../../helpers/outside.js'

test.for(['application/x-ndjson', 'application/jsonl', 'application/x-yaml', ''])('%j is text', async (type) => {
  const text = '{"n":1}\n'.repeat(20_000)
  expect((await answered(text, type)).json).toEqual([{data: text}])
})

test.for([
  ['application/x-zip-compressed', 'PK\x03\x04\xff'],
  ['binary/octet-stream', '\0\xff'],
  ['application/x-download; charset=UTF-8', '%PDF-1.4\n\xe2\xe3'],
])('bytes of the type %s are a file', async ([type, content]) => {
  const bytes = Buffer.from(content, 'latin1')
  expect((await answered(bytes, type)).items[0].binary.data.data).toBe(bytes.toString('base64'))
})

test('under Never Error, an answer that only claims to be JSON is kept as text, or fails if JSON was asked for', async () => {
  const read = (responseFormat) => answered('<h1>Down', 'application/json', {}, {neverError: true, responseFormat})
  expect((await read('autodetect')).json).toEqual([{data: '<h1>Down'}])
  expect((await read('json')).error.message).toMatch(/not valid JSON/)
})

test('version 2 parses JSON that it is asked to read as a string', async () => {
  const {url} = await serve()
  expect((await callOut('httpRequest@2', {url, responseFormat: 'string'})).json).toEqual([{data: {ok: true}}])
})
