import {expect, test, vi} from 'vitest'
import {HeldCallers} from '../../../src/lib/runtime/callers/held-callers.js'

test('a caller whose reply was lost is answered, even if the first look for its result fails', async () => {
  const storedRuns = {read: vi.fn().mockRejectedValueOnce(new Error('away')).mockResolvedValue(undefined)}
  const callers = new HeldCallers({read: async () => []}, storedRuns, {processId: 'main', on() {}})
  const answers = []
  callers.hold({mode: 'responseNode'}, {answer: ({status, body}) => answers.push([status, body])}).executionId = '7'

  for (let round = 0; round < 3; round++) await callers.poll()
  await expect(callers.poll()).rejects.toThrow('away')
  await callers.poll()

  expect(answers).toEqual([[500, expect.stringContaining('execution 7')]])
})
