import {defineConfig} from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Many tests start real processes, which a busy machine makes slow.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: {poll: {timeout: 30_000, interval: 25}},
    // Most of a test's time is spent waiting for another process, so files overlap even on a small machine.
    maxWorkers: 3,
  },
})
