import {randomUUID} from 'node:crypto'
import {rmSync, symlinkSync, writeFileSync} from 'node:fs'
import {createRequire} from 'node:module'
import {dirname, join} from 'node:path'
import {afterAll, beforeAll, expect, onTestFinished, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {call, startMock} from '../helpers/instance.js'
import {packagesFolder} from './installed.js'

const folder = packagesFolder(['n8n-nodes-moody'])
symlinkSync(dirname(createRequire(import.meta.url).resolve('luxon/package.json')), join(folder, 'node_modules/luxon'))
let instance: LocalInstance

beforeAll(async () => {
  instance = await LocalInstance.served({BATON_PACKAGES: folder, N8N_RUNNERS_TASK_TIMEOUT: '3'})
})
afterAll(() => instance.remove())

async function deploy(timezone = 'UTC', at = instance) {
  const webhookId = randomUUID()
  await at.deploy([{name: 'Moody', type: 'n8n-nodes-moody.moody', typeVersion: 1, parameters: {}, webhookId}], {
    timezone,
  })
  return (json = {}) => call(`${at.url}/webhook/${webhookId}/webhook`, {json})
}

test('nodes that run together each keep their own time zone', async () => {
  // With the usual time limit, as one call is held until the other has ended.
  const patient = await LocalInstance.served({BATON_PACKAGES: folder})
  onTestFinished(() => patient.remove())
  const [tokyo, lima] = [await deploy('Asia/Tokyo', patient), await deploy('America/Lima', patient)]
  const mock = await startMock()
  onTestFinished(mock.close)
  const release = mock.hold('slow')
  const slow = tokyo({after: `${mock.url}/slow`})
  await mock.reached('slow')
  expect((await lima()).body).toEqual({zone: 'America/Lima'})
  release()
  expect((await slow).body).toEqual({zone: 'Asia/Tokyo'})
})

test('a webhook that never returns is given up, and the next call is served', async () => {
  const send = await deploy()
  expect(await send({forEver: true})).toMatchObject({
    status: 503,
    body: {message: expect.stringMatching(/"Moody".* 3 seconds/)},
  })
  expect((await send()).status).toBe(200)
})

test('a package that failed to load comes back without a restart, for what is published and what is not', async () => {
  const send = await deploy()
  const sulking = join(folder, 'node_modules/n8n-nodes-moody/sulking')
  await instance.halt()
  writeFileSync(sulking, '')
  await instance.serve()
  expect((await send()).status).toBe(404)
  await expect(deploy()).rejects.toThrow('cannot be loaded: not now')
  rmSync(sulking)
  await expect.poll(async () => (await send()).status).toBe(200)
  await deploy()
})
