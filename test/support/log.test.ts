import {spawnSync} from 'node:child_process'
import {expect, test} from 'vitest'
import {createLogger} from '../../src/lib/support/log.js'

test.each(['text', 'json'])('a %s line keeps the start of a huge message or field, and its other fields', (format) => {
  const lines = []
  const log = createLogger({level: 'warn', format}, (line) => lines.push(line))
  log.warn(`Failed: ${'x'.repeat(5_000_000)}`, {stack: 'y'.repeat(5_000_000), executionId: '42'})
  expect(lines[0].length).toBeLessThan(10_000)
  expect(lines[0]).toMatch(/Failed: x+… \(4996008 more characters\).*executionId\W+42/)
})

/** Runs a program that has `newLog()`, in a process of its own. */
function run(program: string): {stdout: string; stderr: string} {
  const source = `import {createLogger} from '#dist/lib/support/log.js'
    const newLog = () => createLogger({level: 'info', format: 'text'})
    ${program}`
  return spawnSync(process.execPath, ['--input-type=module', '--eval', source], {encoding: 'utf8'})
}

test('the lines of several loggers are written in order, even just before process.exit', () => {
  const {stderr} = run(`const [one, two] = [newLog(), newLog()]
    one.info('a')
    await new Promise(setImmediate)
    one.info('b'), two.info('c'), one.info('d')
    process.exit()`)
  expect(stderr.match(/\w$/gm)).toEqual(['a', 'b', 'c', 'd'])
})

test('loggers leave no listener behind, and many at once cause no warning', () => {
  const {stdout, stderr} = run(`await new Promise(setImmediate)
    const before = process.listenerCount('exit')
    for (let count = 0; count < 20; count++) newLog().info('line')
    await new Promise(setImmediate)
    console.log(String(process.listenerCount('exit') - before))`)
  expect(stdout).toBe('0\n')
  expect(stderr).toMatch(/^(\S+ info {2}line\n){20}$/)
})
