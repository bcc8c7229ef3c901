import {mkdirSync, mkdtempSync, rmSync, writeFileSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {dirname, join} from 'node:path'
import {onTestFinished} from 'vitest'
import {runHere} from '../helpers/command.js'

/** A folder that lasts as long as the test, with these files, and commands that run in it. */
export function folderWith(files: Record<string, unknown>) {
  const cwd = mkdtempSync(join(tmpdir(), 'baton-cases-'))
  onTestFinished(() => rmSync(cwd, {recursive: true, force: true}))
  const write = (name: string, content: unknown) => {
    mkdirSync(dirname(join(cwd, name)), {recursive: true})
    writeFileSync(join(cwd, name), typeof content === 'string' ? content : JSON.stringify(content, null, 2))
  }
  for (const [name, content] of Object.entries(files)) write(name, content)
  const run = (args: string[], env = {}) =>
    runHere({args, cwd, stdin: '', env: {BATON_HOME: join(cwd, 'home'), ...env}})
  return {cwd, write, run}
}
