import {once} from 'node:events'
import {createServer} from 'node:net'
import {setImmediate as turn} from 'node:timers/promises'
import {brotliCompressSync, deflateRawSync, deflateSync, gzipSync} from 'node:zlib'
import iconv from 'iconv-lite'
import {expect, onTestFinished, test} from 'vitest'
import {answered, callOut} from '../helpers/outside.js'

test.for([
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
  ['BR', brotliCompressSync],
  ['gzip, br', (text) => brotliCompressSync(gzipSync(text))],
  ['UTF-8', (text) => text],
])('an answer in the coding %s is read', async ([coding, pack]) => {
  expect((await answered(pack('[{"a":1}]'), 'application/json', {'content-encoding': coding})).json).toEqual([{a: 1}])
})

test('interim answers are passed over on each use of a connection, however they are cut', async () => {
  const interim = 'HTTP/1.1 100 Continue\r\n\r\n'
  const answer = `${interim}HTTP/1.1 103 Early Hints\r\nlink: <a>\r\n\r\n${interim}HTTP/1.1 200 OK\r\ncontent-length: 25\r\n\r\n${interim}`
  const server = createServer({noDelay: true}, (socket) => {
    onTestFinished(() => void socket.destroy())
    socket.on('data', async (request) => {
      for (const piece of request.includes('/whole') ? [answer] : answer) await turn(socket.write(piece))
    })
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  for (const path of ['whole', 'cut', 'cut', 'whole']) {
    const {json} = await callOut('httpRequest@4.2', {url: `http://127.0.0.1:${server.address().port}/${path}`})
    expect(json).toEqual([{data: interim}])
  }
})

test.for([
  ['its header', 'text/plain; charset=latin1', 'cp1252', 'Zoë pays 5 €'],
  ['a header that browsers do not know', 'text/plain; charset=cp850', 'cp850', 'Zoë'],
  ['its meta tag', 'text/html', 'gbk', `<!--${' '.repeat(2000)}--><meta charset="gbk">仓库`],
  ['its XML declaration', 'text/xml', 'koi8-r', '<?xml version="1.0" encoding="KOI8-R"?><a>да</a>'],
  ['its byte order mark', 'text/plain', 'utf16', 'Zoë'],
  ['its bytes', 'text/plain', 'shift_jis', '倉庫は本日も通常どおり出荷しております。'],
  ['too few bytes to guess by', 'text/csv', 'cp1252', 'a\nété'],
  ['its bytes, against its meta tag', 'text/html', 'utf8', '<meta charset="latin1">Zoë'],
])("a text's charset is told by %s", async ([, type, charset, text]) => {
  expect((await answered(iconv.encode(text, charset), type)).json).toEqual([{data: text}])
})

test.for([
  ['attachment; filename=March report (1), final.pdf; size=3', 'March report (1), final.pdf'],
  ['FileName = "a;\\"b\\".pdf";', 'a;"b".pdf'],
  [`attachment; filename="x.pdf"; filename*="UTF-8''K%C3%B6ln 1.pdf"`, 'Köln 1.pdf'],
  [`attachment; filename*=ISO-8859-1''K%F6ln.pdf`, 'Köln.pdf'],
  ['attachment; filename="../..%2Fd\\100%.pdf"', '100%.pdf'],
  ['attachment; filename=""', 'a b.bin'],
])('the file of %s is %s', async ([disposition, name]) => {
  const {items} = await answered('%PDF', 'application/pdf', {'content-disposition': disposition})
  expect(items[0].binary.data.fileName).toBe(name)
})

test('repeated headers are joined, but cookies are always a list', async () => {
  const {json} = await answered('', 'text/plain', {'set-cookie': 'a=1', link: ['<a>', '<b>']}, {fullResponse: true})
  expect(json[0].headers).toMatchObject({'set-cookie': ['a=1'], link: '<a>, <b>'})
})
