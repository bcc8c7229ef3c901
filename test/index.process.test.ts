import {execFile} from 'node:child_process'
import {cpSync, mkdtempSync, rmSync, writeFileSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {fileURLToPath} from 'node:url'
import {promisify} from 'node:util'
import {expect, onTestFinished, test} from 'vitest'

const ROOT = fileURLToPath(new URL('..', import.meta.url))

test('a TypeScript program in an empty project runs a workflow through the packed library, and is left with nothing open', async () => {
  const project = mkdtempSync(join(tmpdir(), 'baton-test-'))
  onTestFinished(() => rmSync(project, {recursive: true}))
  const run = async (program: string, args: string[], cwd = project) =>
    (
      await promisify(execFile)(program, args, {cwd}).catch(({message, stdout}) =>
        Promise.reject(new Error(message + stdout)),
      )
    ).stdout

  const [{filename}] = JSON.parse(
    await run('npm', ['pack', '--json', '--ignore-scripts', '--pack-destination', project], ROOT),
  )
  writeFileSync(join(project, 'package.json'), '{}')
  await run('npm', ['install', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund', `./${filename}`])
  // What its install script would spend a minute and a half compiling.
  const addon = 'node_modules/better-sqlite3/build/Release/better_sqlite3.node'
  cpSync(join(ROOT, addon), join(project, addon))

  cpSync(join(ROOT, 'test/fixtures/program.mts'), join(project, 'program.mts'))
  const types = ['--types', 'node', '--typeRoots', join(ROOT, 'node_modules/@types')]
  const options = ['--strict', '--module', 'nodenext', '--lib', 'es2023', ...types]
  await run(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc'), ...options, 'program.mts'])
  const {before, after, ...result} = JSON.parse(await run(process.execPath, ['program.mjs']))

  expect(result).toEqual({
    status: 'success',
    output: [{n: 42}],
    ran: ['Start', 'Ask', 'Double'],
    children: 0,
  })
  expect(after.listeners).toEqual(before.listeners)
  expect(after.handles).toEqual(before.handles.filter((name) => name === 'PipeWrap'))
}, 300_000)
