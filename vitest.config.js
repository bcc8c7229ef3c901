import {defineConfig} from 'vitest/config'
import {BaseSequencer} from 'vitest/node'

/** These start a role's process, a package host or a browser, or make a process run away. The rest are unit tests. */
const startsProcesses = ({moduleId}) => moduleId.endsWith('.process.test.ts')

/** The short unit tests come last, and fill the time in which the others end. */
class ProcessTestsFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).sort((a, b) => startsProcesses(b) - startsProcesses(a))
  }
}

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    sequence: {sequencer: ProcessTestsFirst},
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
