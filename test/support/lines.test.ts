import {once} from 'node:events'
import {PassThrough, Writable} from 'node:stream'
import {setImmediate as turn} from 'node:timers/promises'
import {expect, test, vi} from 'vitest'
import {frameLine, LineWriter, readLines, splitFrame} from '../../src/lib/support/lines.js'

function recorder() {
  const writes: string[] = []
  const stream = new Writable({write: (chunk, _encoding, done) => done(void writes.push(`${chunk}`))})
  return {stream, writes}
}

test('lines arrive whole wherever their bytes are cut, and end only at a newline', async () => {
  const stream = new PassThrough()
  const lines: string[] = []
  readLines(stream, (some) => lines.push(...some))
  for (const byte of Buffer.from('Zoë\u2028€\n\nlast\nunfinished')) stream.write(Buffer.of(byte))
  await once(stream.end(), 'end')
  expect(lines).toEqual(['Zoë\u2028€', '', 'last'])
})

test('the lines of one turn share a write, and count as backlog until then', async () => {
  const {stream, writes} = recorder()
  const writer = new LineWriter(stream)
  writer.write('a\n')
  writer.write('b\n')
  expect(writer.backlog).toBe(4)
  await turn()
  expect(writes).toEqual(['a\nb\n'])
  expect(writer.backlog).toBe(0)
})

test('lines beyond the limit go out at once, and only once', async () => {
  const {stream, writes} = recorder()
  new LineWriter(stream, 3).write('long\n')
  expect(writes).toEqual(['long\n'])
  await turn()
  expect(writes).toEqual(['long\n'])
})

test('lines for a stream that has ended are dropped', async () => {
  const {stream, writes} = recorder()
  new LineWriter(stream).write('late\n')
  stream.end()
  await turn()
  expect({writes, error: stream.errored}).toEqual({writes: [], error: null})
})

test.for([
  ['reply', '7', '{"a":1}'],
  ['info:ping', '', ''],
  ['done', '1', 'a\tb'],
])('a frame of %j, %j and %j is read as it was written', ([type, tag, body]) => {
  const onFrame = vi.fn()
  splitFrame(frameLine(type, tag, body).slice(0, -1), onFrame)
  expect(onFrame.mock.calls).toEqual([[type, tag, body]])
})
