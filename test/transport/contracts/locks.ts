import {setImmediate as nextTurn} from 'node:timers/promises'
import {describe, expect, test, vi} from 'vitest'
import {deferred} from '../../../src/lib/support/async.js'
import type {Locks} from '../../../src/lib/transport/locks.js'
import {type Network, never} from '../networks.js'

/** Resolves once the lock is held. */
function hold(locks: Locks, name: string, until: Promise<void>) {
  return new Promise<void>((held) => {
    void locks.withLock(name, () => {
      held()
      return until
    })
  })
}

export function locksContract(network: Network, spansProcesses: boolean) {
  const pair = async () => {
    const join = network()
    return [await join(), await join()] as const
  }

  describe('locks', () => {
    test('let one holder in at a time', async () => {
      let count = 0
      const increment = async () => {
        const before = count
        await nextTurn()
        count = before + 1
      }
      const members = await pair()
      await Promise.all(
        members.flatMap(({locks}) => Array.from({length: 10}, () => locks.withLock('count', increment))),
      )
      expect(count).toBe(20)
    })

    test('are independent of each other, and freed by work that fails', async () => {
      const [first, second] = await pair()
      await hold(first.locks, 'other', never())
      await expect(first.locks.withLock('a', () => Promise.reject(new Error('boom')))).rejects.toThrow('boom')
      expect(await second.locks.withLock('a', async () => 'mine')).toBe('mine')
    })

    test('let a waiter give up without disturbing the holder or the next in line', async () => {
      const [first, second] = await pair()
      const release = deferred()
      const work = vi.fn(async () => 'done')
      await hold(first.locks, 'a', release.promise)
      const impatient = second.locks.withLock('a', work, AbortSignal.timeout(50))
      const patient = second.locks.withLock('a', work)
      await expect(impatient).rejects.toMatchObject({name: 'TimeoutError'})
      await second.ping()
      expect(work).not.toHaveBeenCalled()
      release.resolve()
      expect(await patient).toBe('done')
      expect(work).toHaveBeenCalledOnce()
    })

    if (!spansProcesses) return

    test('are freed when the holder dies', async () => {
      const [first, second] = await pair()
      await hold(first.locks, 'a', never())
      const waiting = second.locks.withLock('a', async () => 'mine')
      first.die()
      expect(await waiting).toBe('mine')
    })
  })
}
