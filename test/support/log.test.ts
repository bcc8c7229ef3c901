import {expect, test} from 'vitest'
import {createLogger} from '../../src/lib/support/log.js'

test.each(['text', 'json'])('a %s line keeps the start of a huge message or field, and its other fields', (format) => {
  const lines = []
  const log = createLogger({level: 'warn', format}, (line) => lines.push(line))
  log.warn(`Failed: ${'x'.repeat(5_000_000)}`, {stack: 'y'.repeat(5_000_000), executionId: '42'})
  expect(lines[0].length).toBeLessThan(10_000)
  expect(lines[0]).toMatch(/Failed: x+… \(4996008 more characters\).*executionId\W+42/)
})
