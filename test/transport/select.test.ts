import {expect, test} from 'vitest'
import {readSettings} from '../../src/lib/config/settings.js'
import {openTransports, selectTransports} from '../../src/lib/transport/select.js'
import {newMember} from './networks.js'

const QUEUE_MODE = {EXECUTIONS_MODE: 'queue'}
const CHILD = {...QUEUE_MODE, N8N_HYPERVISOR_MODE: '1', N8N_HYPERVISOR_ROLE: 'worker'}
const select = (variables: Record<string, string>) => selectTransports(readSettings(variables))

test.each([
  ['memory', {}],
  ['redis', QUEUE_MODE],
  ['ipc', CHILD],
])('all six default to %s in its mode', (kind, variables) => {
  expect(Object.values(select(variables))).toEqual(Array(6).fill(kind))
})

test('an explicit setting wins, for its own subsystem only', () => {
  const kinds = select({...CHILD, N8N_TRANSPORT_QUEUE: 'redis', N8N_TRANSPORT_CACHE: 'memory'})
  expect(kinds).toMatchObject({queue: 'redis', cache: 'memory', pubsub: 'ipc'})
})

test('ipc is refused outside the hypervisor', async () => {
  expect(() => select({N8N_TRANSPORT_CACHE: 'ipc'})).toThrow('N8N_TRANSPORT_CACHE=ipc')
  await expect(openTransports(readSettings(CHILD), newMember())).rejects.toThrow('N8N_HYPERVISOR_MODE')
})

test.each(['QUEUE', 'PUBSUB', 'LEADER_ELECTION', 'LOCK'])('a memory %s is refused in queue mode', (name) => {
  for (const mode of [QUEUE_MODE, CHILD]) {
    expect(() => select({...mode, [`N8N_TRANSPORT_${name}`]: 'memory'})).toThrow(`N8N_TRANSPORT_${name}=memory`)
  }
})
