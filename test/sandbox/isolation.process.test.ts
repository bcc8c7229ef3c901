import {spawn} from 'node:child_process'
import {once} from 'node:events'
import {readFileSync} from 'node:fs'
import {createRequire} from 'node:module'
import {afterAll, expect, onTestFinished, test} from 'vitest'
import type {SandboxSettings} from '../../src/lib/config/nodes.js'
import {createSandbox} from '../../src/lib/sandbox/pool.js'
import {createLogger} from '../../src/lib/support/log.js'
import {startMock} from '../helpers/instance.js'
import {execute, node, workflow} from '../helpers/workflows.js'

const log = createLogger({level: 'silent', format: 'text'})

/** Gives a function that runs code in one sandbox, and answers with its first item or its error's message. */
function open(settings: Partial<SandboxSettings>, closeWhen: (close: () => Promise<void>) => void = onTestFinished) {
  const sandbox = createSandbox({timeoutMs: 20_000, allowedBuiltins: [], locale: {}, ...settings}, log)
  closeWhen(() => sandbox.close())
  return async (jsCode: string, signal = new AbortController().signal) => {
    const run = await execute(workflow([node('Code', 'code@2', {jsCode})], ['Start > Code']), {host: {sandbox, signal}})
    return run.error?.message ?? run.json('Code')[0]
  }
}

/** For the tests that need no setting of their own, as starting its processes takes longer than they do. */
const usual = open({}, afterAll)

test.each(['while (true);', "/(a+)+$/.test('a'.repeat(60) + '!')", 'while (true) await 0'])(
  '%s ends at the time limit',
  async (runaway) => {
    const run = open({timeoutMs: 400})
    expect(await run(runaway)).toContain('N8N_RUNNERS_TASK_TIMEOUT')
  },
  20_000,
)

test('neighbours of an endless loop are answered while it runs, and a stop ends it', async () => {
  const stop = new AbortController()
  const before = usual('return {n: 1}')
  const endless = usual('while (true);', stop.signal)
  expect(await Promise.all([before, usual('return {n: 2}'), usual('await 0; return {n: 3}')])).toEqual([
    {n: 1},
    {n: 2},
    {n: 3},
  ])
  stop.abort()
  expect(await endless).toBe('The execution was stopped')
  expect(await usual('return {n: 4}')).toEqual({n: 4})
}, 20_000)

test.each([
  ['while (true);', 'stopped'],
  ['await 0; while (true) await 0', 'stopped'],
  ["/(a+)+$/.test('a'.repeat(60) + '!')", 'timed out'],
])('code that awaits a service outlives its neighbour %s, which is %s', async (runaway, how) => {
  const run = how === 'stopped' ? usual : open({timeoutMs: 2500})
  const [mock, stop] = [await startMock(), new AbortController()]
  onTestFinished(mock.close)
  const release = mock.hold('slow')
  const waiting = run(`return await helpers.httpRequest({url: '${mock.url}/slow?n=1'})`)
  await mock.reached('slow')
  const endless = run(runaway, stop.signal)
  // This one is answered only once the runaway is known to hold its process.
  expect(await run('return {n: 2}')).toEqual({n: 2})
  release()
  if (how === 'stopped') stop.abort()
  expect(await endless).toMatch(/stopped|N8N_RUNNERS_TASK_TIMEOUT/)
  expect([await waiting, await run('return {n: 3}')]).toEqual([{n: '1'}, {n: 3}])
})

test('more slow requests than processes all finish', async () => {
  const slow = (n: number) => usual(`const end = Date.now() + 200; while (Date.now() < end); return {n: ${n}}`)
  const numbers = [1, 2, 3, 4, 5, 6, 7]
  expect(await Promise.all(numbers.map(slow))).toEqual(numbers.map((n) => ({n})))
}, 20_000)

test.each(['Array(1e5).fill(1)', 'new Uint8Array(1e6).fill(1)'])(
  'hoarding %s fails that node alone',
  async (block) => {
    const run = open({heapMb: 64})
    const hog = `const kept = []; while (kept.length < 1500) kept.push(${block}); return {}`
    expect(await Promise.all([run(hog), run('return {ok: 1}')])).toEqual([
      expect.stringContaining('out of memory'),
      {ok: 1},
    ])
  },
  20_000,
)

test('code leaves nothing behind for the next execution', async () => {
  const marked = [
    'Math',
    'Array.prototype',
    'DateTime',
    'Buffer',
    '$now.zone',
    '[].values().__proto__',
    'Object.prototype',
  ]
  for (const target of marked) {
    expect(await usual(`${target}.mark = 1; return {mark: ${target}.mark}`)).toEqual({mark: 1})
    expect(await usual(`return {type: typeof ${target}.mark}`)).toEqual({type: 'undefined'})
  }
})

test('code finds neither the process nor a way to compile text', async () => {
  expect(await usual('return {types: [typeof process, typeof this.process]}')).toEqual({
    types: ['undefined', 'undefined'],
  })
  expect(await usual("return setTimeout.constructor('return process')()")).toContain('Code generation from strings')
})

test('an allowed module can be required, with its buffers and callbacks', async () => {
  const run = open({allowedBuiltins: ['crypto']})
  const jsCode = `const key = await new Promise((give) => require('node:crypto').randomBytes(4, (_, bytes) => give(bytes)))
    return {length: Buffer.concat([key, Buffer.from('a')]).length}`
  expect(await run(jsCode)).toEqual({length: 5})
  expect(await run("require('os')")).toContain("Module 'os' is disallowed")
})

test.runIf(process.platform === 'linux')(
  'a sandbox ends with its parent, even in mid-loop',
  async () => {
    const {resolve} = createRequire(import.meta.url)
    const script = `
    import {launch} from ${JSON.stringify(resolve('#dist/lib/sandbox/launch.js'))}
    import {commandLine} from ${JSON.stringify(resolve('#dist/lib/sandbox/protocol.js'))}
    const child = launch({allowedBuiltins: [], locale: {}})
    child.stdin.write(commandLine(['define', 0, {names: [], frozen: '(() => { while (true); })'}]))
    child.stdin.write(commandLine(['run', 1, 'templates', [0], false], '{"input":[],"from":0,"count":1}'))
    child.stdout.on('data', (text) => text.includes('busy') && console.log(String(child.pid)))`
    const parent = spawn(process.execPath, ['--input-type=module', '--eval', script])
    const pid = Number(String(await once(parent.stdout, 'data')))
    const isRunning = () => {
      try {
        return !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z')
      } catch {
        return false
      }
    }
    expect(isRunning()).toBe(true)
    parent.kill('SIGKILL')
    await expect.poll(isRunning, {timeout: 10_000}).toBe(false)
  },
  20_000,
)
