import {writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {expect, onTestFinished} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {call, nodes, outputOf} from '../helpers/instance.js'
import {serve} from '../helpers/outside.js'

export function rotate(instance: LocalInstance, key: string) {
  writeFileSync(join(instance.home, 'next-key'), `${key}\r\n`)
  return instance.command(['rotate-encryption-key', '--key-file', 'next-key', '--json'])
}

/**
 * An instance with a credential, an execution that waits at a link, and one that failed after 25 calls whose results are
 * saved. `expectWhole` uses all three.
 */
export async function withSecrets(env = {}) {
  const instance = await LocalInstance.open(env)
  onTestFinished(() => instance.remove())
  const {url, requests} = await serve(() => ({status: requests.length === 26 ? 500 : 200, json: {}}))
  const parameters = {
    method: 'POST',
    url: `=${url}/{{ $json.n }}`,
    authentication: 'genericCredentialType',
    genericAuthType: 'httpBearerAuth',
  }
  const send = {
    ...nodes.node('Send', 'httpRequest', 4.2, parameters),
    ...(await instance.credential('httpBearerAuth', {token: 'sesame'})),
  }
  const waiting = await instance.deploy([nodes.hook('onReceived'), nodes.link(), nodes.pause()])
  const failing = await instance.deploy([
    nodes.hook('onReceived'),
    nodes.set('{n: $json.body.n}'),
    nodes.split('n'),
    send,
  ])
  await Promise.all([waiting.call(), failing.call({n: [...Array(26).keys()]})])
  const [[paused], [failed]] = [await waiting.reach('waiting'), await failing.reach('error')]

  async function expectWhole() {
    await instance.boot()
    expect((await call(outputOf(paused, 'Link')[0].url)).status).toBe(200)
    expect((await instance.must('POST', `/executions/${failed.id}/retry`)).status).toBe('success')
    expect(requests.slice(26)).toMatchObject([{path: '/25', headers: {authorization: 'Bearer sesame'}}])
  }
  return {instance, expectWhole}
}
