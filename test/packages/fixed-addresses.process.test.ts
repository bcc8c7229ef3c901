import {execFileSync} from 'node:child_process'
import {once} from 'node:events'
import {readFileSync} from 'node:fs'
import {createServer} from 'node:http'
import {createServer as createSecureServer} from 'node:https'
import type {AddressInfo} from 'node:net'
import {join} from 'node:path'
import {json} from 'node:stream/consumers'
import {afterAll, beforeAll, describe, expect, test} from 'vitest'
import {Instance, nodes, outputOf, until} from '../helpers/instance.js'
import {click, TWO_BUTTONS} from '../nodes/questions/person.js'

// These need n8n's base package, which is not ours to depend on: set BATON_PACKAGES to a folder that has it.
const {BATON_PACKAGES} = process.env

/** A proxy that forwards nothing. It answers for Google and Slack itself, under a certificate that it leaves in `folder`. */
async function startServices(folder: string) {
  const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')]
  const names = 'subjectAltName=DNS:slack.com,DNS:*.googleapis.com'
  const request = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', '/CN=test', '-addext', names]
  execFileSync('openssl', [...request, '-keyout', key, '-out', cert], {stdio: 'ignore'})
  const posts = new Map<string, ReturnType<typeof JSON.parse>>()
  const services = createSecureServer({key: readFileSync(key), cert: readFileSync(cert)}, async (request, response) => {
    if (request.method === 'POST') posts.set(request.url.split(/[/?]/).findLast(Boolean), await json(request))
    response.setHeader('content-type', 'application/json')
    response.end(JSON.stringify({ok: true, id: '1', emailAddress: 'desk@example.test'}))
  })
  const proxy = createServer().on('connect', (_request, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    services.emit('connection', socket)
  })
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening')
  const env = {HTTPS_PROXY: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`, NODE_EXTRA_CA_CERTS: cert}
  return {env, posted: (method: string) => until(() => posts.get(method))}
}

describe.skipIf(!BATON_PACKAGES)('Send and Wait, by a service with a fixed address', () => {
  let instance: Instance
  let services: Awaited<ReturnType<typeof startServices>>
  beforeAll(async () => {
    instance = await Instance.create({BATON_PACKAGES})
    services = await startServices(instance.home)
    await instance.launch(['start'], services.env)
  })
  afterAll(() => instance.remove())

  async function ask(type: string, version: number, parameters: object, credential: object) {
    const given = {operation: 'sendAndWait', message: 'Ship?', ...TWO_BUTTONS, ...parameters}
    const node = {...nodes.node('Ask', type, version, given), ...credential}
    const workflow = await instance.deploy([nodes.hook('onReceived'), node])
    await workflow.call()
    return async () => outputOf((await workflow.reach('success'))[0], 'Ask')[0].data.approved
  }

  test("Slack's message has buttons that answer", async () => {
    const credential = await instance.credential('slackApi', {accessToken: 'made-up'})
    const channelId = {__rl: true, mode: 'id', value: 'C1'}
    const verdict = await ask('slack', 2.3, {select: 'channel', channelId}, credential)
    const {blocks} = await services.posted('chat.postMessage')
    const buttons = blocks.find(({type}) => type === 'actions').elements
    await click(buttons.find(({text}) => text.text.includes('Decline')).url)
    expect(await verdict()).toBe(false)
  })

  test("Gmail's mail has links that answer", async () => {
    const secret = {clientId: 'id', clientSecret: 'made-up', oauthTokenData: {access_token: 'made-up'}}
    const credential = await instance.credential('gmailOAuth2', secret)
    const verdict = await ask('gmail', 2.1, {sendTo: 'buyer@example.test', subject: 'Order'}, credential)
    const {raw} = await services.posted('send')
    const mail = Buffer.from(raw, 'base64url').toString().replaceAll('=\r\n', '').replaceAll('=3D', '=')
    await click(/href="([^"]*approved=true[^"]*)"/.exec(mail)[1].replaceAll('&amp;', '&'))
    expect(await verdict()).toBe(true)
  })
})
