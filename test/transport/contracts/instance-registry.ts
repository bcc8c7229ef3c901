import {describe, expect, test} from 'vitest'
import type {Network} from '../networks.js'

export function figures(id: string, executions: string[] = []) {
  return {
    id,
    role: 'worker' as const,
    host: 'here',
    pid: 1,
    startedAt: 0,
    leader: false,
    rss: 2,
    heapUsed: 1,
    executions,
  }
}

export function instanceRegistryContract(network: Network, spansProcesses: boolean) {
  describe('the instance registry', () => {
    test('lists a process with its current figures from when it announces itself until it closes', async () => {
      const join = network()
      const [worker, main] = [await join(), await join()]
      expect(await main.registry.list()).toEqual([])
      let executions = ['1']
      worker.registry.announce(() => figures(worker.id, executions))
      await expect.poll(() => main.registry.list()).toEqual([figures(worker.id, ['1'])])
      executions = ['2']
      await expect.poll(() => main.registry.list()).toEqual([figures(worker.id, ['2'])])
      await worker.registry.close()
      await worker.registry.close()
      expect(await main.registry.list()).toEqual([])
    })

    if (!spansProcesses) return

    test('drops a process that died', async () => {
      const join = network()
      const [worker, main] = [await join(), await join()]
      for (const {id, registry} of [worker, main]) registry.announce(() => figures(id))
      await expect.poll(() => main.registry.list()).toHaveLength(2)
      worker.die()
      await expect.poll(() => main.registry.list()).toEqual([figures(main.id)])
    })
  })
}
