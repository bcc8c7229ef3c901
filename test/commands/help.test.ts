import {readFileSync} from 'node:fs'
import {join} from 'node:path'
import {fileURLToPath, pathToFileURL} from 'node:url'
import {Config, settings} from '@oclif/core'
import {afterAll, expect, test} from 'vitest'
import {Instance} from '../helpers/instance.js'
import {operatorOf} from './operator.js'

const instance = await Instance.create()
afterAll(() => instance.remove())

test('every command has an example in its help', async () => {
  // Or oclif, seeing a test run, would load a TypeScript compiler into this process and read src/ instead.
  settings.enableAutoTranspile = false
  const {commands} = await Config.load(fileURLToPath(new URL('../..', import.meta.url)))
  const own = commands.filter(({pluginName, hidden}) => pluginName === 'baton' && !hidden)
  expect(own.length).toBeGreaterThan(20)
  expect(own.filter(({examples}) => !examples?.length).map(({id}) => id)).toEqual([])
})

test('a mistyped command gets a suggestion', async () => {
  const {code, stdout, stderr} = await instance.command(['enqeue', 'Quote'], {ownProcess: true})
  expect([code, stdout]).toEqual([127, ''])
  expect(stderr).toContain('Did you mean "enqueue"?')
})

test('loading every command loads no heavy library', async () => {
  const {file} = operatorOf(instance)
  file(
    'hooks.mjs',
    'import {writeSync} from "node:fs"; export const load = (url, context, next) => (writeSync(2, url + "\\n"), next(url, context))',
  )
  file(
    'trace.mjs',
    `
    import {readdirSync} from 'node:fs'
    import {register} from 'node:module'
    register('./hooks.mjs', import.meta.url)
    const folder = new URL('${new URL('../../dist/bundle/commands/', import.meta.url)}')
    for (const name of readdirSync(folder, {recursive: true})) if (name.endsWith('.js')) await import(new URL(name, folder))`,
  )
  const {stderr} = await instance.command(['--help'], {
    env: {NODE_OPTIONS: `--import=${pathToFileURL(join(instance.home, 'trace.mjs'))}`},
  })
  expect(stderr).toContain('commands/enqueue.js')
  // A bundled file names the modules in it.
  const loaded = stderr
    .match(/^file:.*/gm)
    .flatMap((url) => [url, readFileSync(new URL(url), 'utf8').match(/^\/\/ .*/gm)])
  expect(`${loaded}`).toContain('dist/lib/cli/bases/base-command.js')
  expect(`${loaded}`).not.toMatch(
    /node_modules\/(zod|fastify|better-sqlite3|pg|inquirer|luxon|undici|bull|execa|xml2js)\//,
  )
})
