import {describe, expect, test} from 'vitest'
import type {Network} from '../networks.js'

export function leaderElectionContract(network: Network, spansProcesses: boolean) {
  describe('leader election', () => {
    test('promotes a lone candidate, who steps down once on closing', async () => {
      const {leader} = await network()()
      const changes: boolean[] = []
      expect(leader.isLeader).toBe(false)
      leader.campaign((isLeader) => changes.push(isLeader))
      await expect.poll(() => leader.isLeader).toBe(true)
      await leader.close()
      await leader.close()
      expect([changes, leader.isLeader]).toEqual([[true, false], false])
    })

    if (!spansProcesses) return

    test.each(['closes', 'dies'])('has one leader, and a follower takes over when it %s', async (how) => {
      const join = network()
      const [first, second] = [await join(), await join()]
      first.leader.campaign(() => {})
      await expect.poll(() => first.leader.isLeader).toBe(true)
      second.leader.campaign(() => {})
      await second.ping()
      expect(second.leader.isLeader).toBe(false)
      if (how === 'closes') await first.leader.close()
      else first.die()
      await expect.poll(() => second.leader.isLeader).toBe(true)
    })
  })
}
