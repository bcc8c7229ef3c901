import {expect, onTestFinished, test} from 'vitest'
import {LocalInstance} from '../../helpers/in-process.js'
import {Instance, until} from '../../helpers/instance.js'
import {describeWith, freePort, startRedis} from '../../helpers/services.js'
import {approval, ask, begin, openSocket, press, tell} from './sockets.js'

const TALK = [ask('Size'), tell('Echo', '=Got {{ $json.chatInput }}'), approval('Sure'), tell('Bye')]

test('under the hypervisor, a question outlives every main', async () => {
  const instance = await Instance.start(['hypervisor', '--mains', '2', '--workers', '1'])
  onTestFinished(() => instance.remove())
  const {started} = await begin(instance, TALK)
  const before = await openSocket(instance.url, started)
  await before.hears(1)
  for (const {pid} of await instance.children('main')) process.kill(pid, 'SIGKILL')
  await before.closed
  const after = await until(() => openSocket(instance.url, started))
  await after.hears(1)
  after.reply('large')
  await press(await after.hears(3), 'Yes')
  expect(await after.closed).toEqual([1000, 'success'])
  expect(after.heard()).toEqual(['Size?', 'Got large', expect.stringContaining('Sure?'), 'Bye'])
})

describeWith('redis-server', 'on Redis', () => {
  test('a socket at another process takes over from the first', async () => {
    const redis = await startRedis()
    const instance = await LocalInstance.served({...redis.env, EXECUTIONS_MODE: 'queue', N8N_ENCRYPTION_KEY: 'shared'})
    onTestFinished(() => instance.remove().then(() => redis.remove()))
    const port = await freePort()
    await Promise.all([instance.join('webhook', {N8N_PORT: `${port}`}), instance.join('worker')])
    const {started} = await begin(instance, TALK)
    const first = await openSocket(instance.url, started)
    await first.hears(1)
    const second = await openSocket(`http://127.0.0.1:${port}`, started)
    expect(await first.closed).toEqual([4000, expect.any(String)])
    second.reply('large')
    await press(await second.hears(3), 'Yes')
    expect(await second.closed).toEqual([1000, 'success'])
    expect(second.heard()).toEqual(['Size?', 'Got large', expect.stringContaining('Sure?'), 'Bye'])
  })
})
