import {Socket} from 'node:net'
import {expect, test} from 'vitest'
import {type Adopt, ConnectionPools} from '../../src/lib/support/connection-pools.js'

const open = (adopt: Adopt) => ({adopt, socket: adopt(new Socket()), ends: 0})
const createPools = () => new ConnectionPools<ReturnType<typeof open>>(async (pool) => pool.ends++)

test('too many pools close those that nobody is using, and no other', () => {
  const pools = createPools()
  const [idle, busy] = [pools.borrow('idle', open), pools.borrow('busy', open)]
  const second = pools.borrow('busy', open)
  expect(second.pool).toBe(busy.pool)
  for (const loan of [idle, second, second]) loan.giveBack()
  for (let key = 0; key < 100; key++) pools.borrow(`${key}`, open).giveBack()
  expect([idle.pool.ends, idle.pool.socket.destroyed]).toEqual([1, true])
  expect([busy.pool.ends, busy.pool.socket.destroyed]).toEqual([0, false])
  expect(pools.borrow('idle', open).pool).not.toBe(idle.pool)
})

test('closing ends a pool once, with its sockets and any that come later, and waits for no borrower', async () => {
  const pools = createPools()
  const {pool} = pools.borrow('busy', open)
  await pools.close()
  await pools.close()
  expect([pool.ends, pool.socket.closed, pool.adopt(new Socket()).destroyed]).toEqual([1, true, true])
})
