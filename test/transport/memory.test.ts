import {expect, test} from 'vitest'
import {MemoryJobQueue} from '../../src/lib/transport/memory/job-queue.js'
import {allContracts} from './contracts/index.js'
import {job, memoryNetwork} from './networks.js'

allContracts(memoryNetwork, {spansProcesses: false})

test('works through a large backlog of mixed priorities in order', async () => {
  const queue = new MemoryJobQueue()
  const jobs = Array.from({length: 100_000}, (_, index) => job(`${index}`, 1 + ((index * 7) % 10)))
  for (const one of jobs) void queue.enqueue(one)
  const seen: unknown[] = []
  queue.consume({concurrency: 5}, async (one) => void seen.push(one))
  await expect.poll(() => seen.length).toBe(jobs.length)
  expect(jobs.sort((a, b) => a.priority - b.priority).findIndex((one, index) => one !== seen[index])).toBe(-1)
})
