import {describe, expect, test, vi} from 'vitest'
import {deferred} from '../../../src/lib/support/async.js'
import {job, type Network, never} from '../networks.js'

export function jobQueueContract(network: Network, spansProcesses: boolean) {
  const pair = async () => {
    const join = network()
    return {join, main: (await join()).queue, worker: (await join()).queue}
  }

  describe('the job queue', () => {
    test('delivers by priority, and in arrival order within one', async () => {
      const {main, worker} = await pair()
      const jobs = [job('c', 100), job('e', 1000), job('a', 1), job('d', 100), job('b', 1)]
      await Promise.all(jobs.map((one) => main.enqueue(one)))
      const seen: unknown[] = []
      worker.consume({concurrency: 1}, async (one) => void seen.push(one))
      await expect.poll(() => seen).toEqual([jobs[2], jobs[4], jobs[0], jobs[3], jobs[1]])
    })

    test('lets the workflows of one priority take turns, also one that comes behind a backlog', async () => {
      const {main, worker} = await pair()
      const of = (name: string) => ({...job(name), workflowId: name[0] as string})
      await Promise.all(['a1', 'a2', 'a3', 'a4', 'a5', 'b1', 'b2'].map((name) => main.enqueue(of(name))))
      const seen: string[] = []
      worker.consume({concurrency: 1}, async ({executionId}) => {
        seen.push(executionId)
        if (executionId === 'b2') await main.enqueue(of('c1'))
      })
      await expect.poll(() => seen).toEqual(['a1', 'b1', 'a2', 'b2', 'a3', 'c1', 'a4', 'a5'])
    })

    test('takes more when its concurrency is raised, and keeps what it has when that is lowered', async () => {
      const {main, worker} = await pair()
      const jobs = ['a', 'b', 'c', 'd'].map((id) => job(id))
      const first = deferred()
      worker.consume({concurrency: 1}, ({executionId}) => (executionId === 'a' ? first.promise : never()))
      await Promise.all(jobs.map((one) => main.enqueue(one)))
      worker.setConcurrency(3)
      await expect.poll(() => main.statusOf(jobs)).toEqual(['active', 'active', 'active', 'waiting'])
      worker.setConcurrency(2)
      first.resolve()
      await expect.poll(() => main.statusOf(jobs)).toEqual(['absent', 'active', 'active', 'waiting'])
    })

    test('counts a failed job and moves on without retrying it', async () => {
      const {main, worker} = await pair()
      const handle = vi.fn().mockRejectedValueOnce(new Error('boom')).mockResolvedValue(undefined)
      worker.consume({concurrency: 1}, handle)
      await Promise.all([main.enqueue(job('a')), main.enqueue(job('b'))])
      await expect.poll(() => main.counts()).toEqual({waiting: 0, active: 0, completed: 1, failed: 1})
      expect(handle).toHaveBeenCalledTimes(2)
    })

    test('holds a job once, but takes the same execution at another epoch', async () => {
      const {main} = await pair()
      for (const epoch of [0, 0, 1]) await main.enqueue(job('a', 100, epoch))
      expect(await main.counts()).toMatchObject({waiting: 2})
    })

    test('keeps to its concurrency, tells where each job is, and forgets finished ones', async () => {
      const {main, worker} = await pair()
      const jobs = ['a', 'b', 'c'].map((id) => job(id))
      const gate = deferred()
      worker.consume({concurrency: 2}, () => gate.promise)
      await Promise.all(jobs.map((one) => main.enqueue(one)))
      await expect.poll(() => main.statusOf([...jobs, job('z')])).toEqual(['active', 'active', 'waiting', 'absent'])
      expect(await main.counts()).toMatchObject({waiting: 1, active: 2})
      gate.resolve()
      await expect.poll(() => main.statusOf(jobs)).toEqual(['absent', 'absent', 'absent'])
      expect(await main.statusOf([])).toEqual([])
    })

    test('takes everything at once under an infinite concurrency', async () => {
      const {main, worker} = await pair()
      const handle = vi.fn(never)
      worker.consume({concurrency: Number.POSITIVE_INFINITY}, handle)
      await Promise.all(Array.from({length: 300}, (_, index) => main.enqueue(job(`${index}`))))
      await expect.poll(() => handle.mock.calls.length).toBe(300)
    })

    test.each(['before', 'after'])('takes nothing while paused %s it began to consume', async (when) => {
      const {main, worker} = await pair()
      const handle = vi.fn(async () => {})
      if (when === 'before') await worker.pause()
      worker.consume({concurrency: 1}, handle)
      if (when === 'after') await worker.pause()
      await main.enqueue(job('a'))
      await worker.counts()
      expect(await worker.statusOf([job('a')])).toEqual(['waiting'])
      await worker.resume()
      await expect.poll(() => handle).toHaveBeenCalledOnce()
    })

    test('closes twice without waiting for a job in hand, and takes no more', async () => {
      const {main, worker} = await pair()
      const handle = vi.fn(never)
      worker.consume({concurrency: 2}, handle)
      await main.enqueue(job('a'))
      await expect.poll(() => handle).toHaveBeenCalledOnce()
      await worker.close()
      await worker.close()
      await main.enqueue(job('b'))
      expect(await main.statusOf([job('b')])).toEqual(['waiting'])
    })

    if (!spansProcesses) return

    test('gives each job to exactly one of several workers', async () => {
      const {join, main, worker} = await pair()
      const seen: string[][] = [[], []]
      for (const [index, queue] of [worker, (await join()).queue].entries()) {
        queue.consume({concurrency: 3}, async ({executionId}) => void seen[index]?.push(executionId))
      }
      const ids = Array.from({length: 400}, (_, index) => `${index}`)
      await Promise.all(ids.map((id) => main.enqueue(job(id))))
      await expect.poll(() => main.counts()).toMatchObject({completed: 400, active: 0})
      expect(seen.flat().sort()).toEqual(ids.sort())
      expect(seen.every((share) => share.length > 0)).toBe(true)
    })

    test("forgets a dead worker's job without delivering it again, and accepts it anew", async () => {
      const {join, main, worker} = await pair()
      const doomed = await join()
      doomed.queue.consume({concurrency: 1}, never)
      await main.enqueue(job('a'))
      await expect.poll(() => main.statusOf([job('a')])).toEqual(['active'])
      const handle = vi.fn(async () => {})
      worker.consume({concurrency: 1}, handle)
      doomed.die()
      await expect.poll(() => main.statusOf([job('a')])).toEqual(['absent'])
      expect(handle).not.toHaveBeenCalled()
      await main.enqueue(job('a'))
      await expect.poll(() => handle).toHaveBeenCalledOnce()
    })
  })
}
