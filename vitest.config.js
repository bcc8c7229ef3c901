import {defineConfig} from 'vitest/config'

/** Tests that start a server, a role's process, a package host or a browser, or that make a process run away. The rest are unit tests. */
const PROCESS_TESTS = ['test/**/*.process.test.ts']

export default defineConfig({
  test: {
    // Projects run in the order of their names, so the short unit tests fill the time in which the last others end.
    projects: [
      {extends: true, test: {name: 'process', include: PROCESS_TESTS}},
      {extends: true, test: {name: 'unit', include: ['test/**/*.test.ts'], exclude: PROCESS_TESTS}},
    ],
    // Starting a worker, loading baton and starting a sandbox take longer than most files, so files share all three.
    isolate: false,
    setupFiles: ['test/helpers/setup.ts'],
    experimental: {fsModuleCache: true},
    // Many tests start real processes, which a busy machine makes slow.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: {poll: {timeout: 30_000, interval: 25}},
    // Most of a test's time is spent waiting for another process, so files overlap even on a small machine.
    maxWorkers: 4,
  },
})
