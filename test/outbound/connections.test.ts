import {createPrivateKey, generateKeyPairSync} from 'node:crypto'
import {once} from 'node:events'
import {createServer} from 'node:net'
import {promisify} from 'node:util'
import {expect, onTestFinished, test} from 'vitest'
import {readSettings} from '../../src/lib/config/settings.js'
import {dialer} from '../../src/lib/outbound/dial.js'
import {asPem} from '../../src/lib/support/pem.js'
import {callOut, serve} from '../helpers/outside.js'

const request = (parameters: object, variables = {}) =>
  callOut('httpRequest@4.2', parameters, {host: {settings: readSettings(variables).nodes}})

/** A server that takes connections, keeps what they send and never answers. */
async function silent() {
  let heard = ''
  const server = createServer((socket) => {
    onTestFinished(() => void socket.destroy())
    socket.on('data', (bytes) => (heard += bytes))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  return {port: server.address().port, heard: () => heard}
}

test.for([
  ['http://ada:p%40ss@', 'ada:p@ss'],
  ['http://KEY:@', 'KEY:'],
  ['KEY@', 'KEY:'],
  ['', undefined],
])('a proxy written as %shost:port gets the request, from the node or the environment', async ([start, login]) => {
  const [target, proxy] = [await serve(), await serve()]
  const [url, address] = [`${target.url}/a`, proxy.url.replace('http://', start)]
  await request({url, options: {proxy: address}}, {NO_PROXY: '*'})
  await request({url}, {HTTP_PROXY: address})
  await request({url}, {HTTP_PROXY: address, NO_PROXY: '127.0.0.1'})
  const logins = ({requests}) => requests.map(({url, headers}) => [url, headers['proxy-authorization']])
  expect(logins(proxy)).toEqual(Array(2).fill([url, login && `Basic ${btoa(login)}`]))
  expect(logins(target)).toEqual([['/a', undefined]])
})

test('a tunnel is asked for with the login of the proxy for HTTPS', async () => {
  const {port, heard} = await silent()
  const variables = {HTTP_PROXY: `other:@127.0.0.1:${port}`, HTTPS_PROXY: `KEY:@127.0.0.1:${port}`}
  void request({url: `https://127.0.0.1:${port}`}, variables)
  await expect.poll(heard).toMatch(new RegExp(`^CONNECT .*proxy-authorization: Basic ${btoa('KEY:')}`, 's'))
})

test('a SOCKS proxy is greeted as one, but not past N8N_SSRF_PROTECTION_ENABLED', async () => {
  const {port, heard} = await silent()
  const [url, proxy] = [`http://localhost:${port}`, `socks5://localhost:${port}`]
  const guarded = await request({url, options: {proxy}}, {N8N_SSRF_PROTECTION_ENABLED: 'true'})
  expect([guarded.error.message, heard()]).toEqual([expect.stringContaining('SOCKS proxy must be given'), ''])
  void request({url}, {ALL_PROXY: proxy})
  await expect.poll(heard).toBe('\x05\x01\x00')
})

test('a proxy that is no address fails the request without showing its password', async () => {
  const {url, requests} = await serve()
  const {error} = await request({url, options: {proxy: 'http://ada:hush@:x'}})
  expect([error.message, requests]).toEqual([expect.stringMatching(/proxy's address is not of the form/), []])
  expect(JSON.stringify(error)).not.toContain('hush')
})

test("the node's timeout covers a handshake", async () => {
  const {port} = await silent()
  const {error} = await request({url: `https://127.0.0.1:${port}`, options: {timeout: 20}})
  expect(error.httpCode).toBe('ECONNABORTED')
})

test('a host is reached at whichever of its addresses answers', async () => {
  const {port} = await silent()
  const lookup = (_name, _options, done) =>
    done(
      null,
      ['127.0.0.2', '127.0.0.1'].map((address) => ({address, family: 4})),
    )
  const socket = await promisify(dialer(lookup, 5000, (socket) => socket))({
    hostname: 'shop.test',
    protocol: 'http:',
    port,
  })
  expect(socket.remoteAddress).toBe('127.0.0.1')
})

test.for([' ', '\\n', '\r\n', ''])('a key is read when its line breaks have become %j', (gap) => {
  const {privateKey} = generateKeyPairSync('ec', {namedCurve: 'P-256'})
  const plain = privateKey.export({format: 'pem', type: 'pkcs8'})
  const locked = privateKey.export({format: 'pem', type: 'sec1', cipher: 'aes-128-cbc', passphrase: 'hush'})
  for (const pem of gap ? [plain, locked] : [plain]) {
    expect(createPrivateKey({key: asPem(pem.replaceAll('\n', gap)), passphrase: 'hush'}).equals(privateKey)).toBe(true)
  }
})
