import {execFile} from 'node:child_process'
import {cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {dirname, join} from 'node:path'
import {fileURLToPath} from 'node:url'
import {promisify} from 'node:util'
import {expect, onTestFinished, test} from 'vitest'

const ROOT = fileURLToPath(new URL('..', import.meta.url))

async function run(program: string, args: string[], cwd: string) {
  const {stdout} = await promisify(execFile)(program, args, {cwd}).catch(({message, stdout}) =>
    Promise.reject(new Error(message + stdout)),
  )
  return stdout
}

async function install(project: string, tarball: string) {
  await run(
    'npm',
    ['install', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund', `./${tarball}`],
    project,
  )
  // What its install script would spend a minute and a half compiling.
  const addon = 'node_modules/better-sqlite3/build/Release/better_sqlite3.node'
  cpSync(join(ROOT, addon), join(project, addon))
}

/** Much quicker than npm. Only the declared dependencies are linked, so an import of anything else still fails. */
async function unpackAndLink(project: string, tarball: string) {
  const baton = join(project, 'node_modules/baton')
  mkdirSync(baton, {recursive: true})
  await run('tar', ['-xzf', tarball, '-C', baton, '--strip-components=1'], project)
  for (const name of Object.keys(JSON.parse(readFileSync(join(baton, 'package.json'), 'utf8')).dependencies)) {
    const link = join(baton, 'node_modules', name)
    mkdirSync(dirname(link), {recursive: true})
    symlinkSync(join(ROOT, 'node_modules', name), link)
  }
}

test('a TypeScript program in an empty project runs a workflow through the packed library, and is left with nothing open', async () => {
  const project = mkdtempSync(join(tmpdir(), 'baton-test-'))
  onTestFinished(() => rmSync(project, {recursive: true}))

  const [{filename}] = JSON.parse(
    await run('npm', ['pack', '--json', '--ignore-scripts', '--pack-destination', project], ROOT),
  )
  writeFileSync(join(project, 'package.json'), '{}')
  await (process.env.BATON_TEST_REAL_INSTALL === '1' ? install : unpackAndLink)(project, filename)

  cpSync(join(ROOT, 'test/fixtures/program.mts'), join(project, 'program.mts'))
  const types = ['--types', 'node', '--typeRoots', join(ROOT, 'node_modules/@types')]
  const options = ['--strict', '--module', 'nodenext', '--lib', 'es2023', '--skipDefaultLibCheck', ...types]
  await run(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc'), ...options, 'program.mts'], project)
  const {before, after, ...result} = JSON.parse(await run(process.execPath, ['program.mjs'], project))

  expect(result).toEqual({
    status: 'success',
    output: [{n: 42}],
    ran: ['Start', 'Ask', 'Double'],
    children: 0,
  })
  expect(after.listeners).toEqual(before.listeners)
  expect(after.handles).toEqual(before.handles.filter((name) => name === 'PipeWrap'))
}, 300_000)
