import {defineConfig} from 'vitest/config'

const ENGINE_TESTS = ['test/{engine,expressions,nodes,outbound,workflow}/**/*.test.ts']

export default defineConfig({
  test: {
    projects: [
      // Loading the nodes and starting a sandbox take longer than most of these files, so they share both.
      {extends: true, test: {name: 'engine', include: ENGINE_TESTS, isolate: false}},
      {extends: true, test: {name: 'system', include: ['test/**/*.test.ts'], exclude: ENGINE_TESTS}},
    ],
    // Many tests start real processes, which a busy machine makes slow.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: {poll: {timeout: 30_000, interval: 25}},
    // Most of a test's time is spent waiting for another process, so files overlap even on a small machine.
    maxWorkers: 3,
  },
})
