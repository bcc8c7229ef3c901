import {PassThrough} from 'node:stream'
import {setImmediate as nextTurn} from 'node:timers/promises'
import {expect, test} from 'vitest'
import {Router} from '../../src/lib/hypervisor/router.js'
import {Link} from '../../src/lib/transport/ipc/link.js'
import {allContracts} from './contracts/index.js'
import {inbox, ipcNetwork} from './networks.js'

allContracts(ipcNetwork, {spansProcesses: true})

test("the others hear of an exit after the dead process's last message", async () => {
  const join = ipcNetwork()
  const [doomed, witness] = [await join(), await join()]
  const heard: unknown[] = inbox(witness)
  witness.registry.onExit((exit) => heard.push(exit))
  doomed.pubsub.publish({type: 'last'})
  await nextTurn()
  doomed.die()
  await expect.poll(() => heard).toEqual([{type: 'last'}, {id: doomed.id, pid: 1, cause: 'was killed'}])
})

test('the primary drops messages for a child that reads none, rather than hoard them', async () => {
  const router = new Router({} as never)
  const frozen = new PassThrough()
  const {channel} = router.attach(99, frozen)
  frozen.emit('data', 'pubsub:attach\tfrozen\t\n')
  frozen.pause()
  const sender = await ipcNetwork(router)()
  for (let round = 0; round < 12; round++) {
    sender.pubsub.publish({type: 'x'.repeat(4 * 2 ** 20)}, 'frozen')
    await sender.ping()
  }
  expect(channel.isCongested).toBe(true)
  expect(frozen.writableLength).toBeLessThan(40 * 2 ** 20)
})

test('a child refuses requests while the primary is far behind, and when it is gone', async () => {
  const socket = new PassThrough()
  const link = new Link(socket)
  socket.pause()
  const unanswered = link.request('cache:set', 'x'.repeat(33 * 2 ** 20))
  await expect(link.request('info:ping')).rejects.toThrow('is not keeping up')
  socket.destroy()
  await expect(unanswered).rejects.toThrow('is gone')
})
