import {spawn} from 'node:child_process'
import {once} from 'node:events'
import {expect, test} from 'vitest'
import {BIN, until} from '../helpers/instance.js'
import {doubling, good, testOf} from '../testing/doubling.js'
import {folderWith} from '../testing/folder.js'

test('--watch runs again when the workflow changes, and ends on Ctrl-C', async ({onTestFinished}) => {
  const {cwd, write} = folderWith({'a.json': doubling(3), 'a.test.json': testOf(good)})
  const child = spawn(process.execPath, [BIN, 'test', 'a.test.json', '--watch'], {cwd})
  onTestFinished(() => void child.kill('SIGKILL'))
  let printed = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed += text))
  await until(() => printed.includes('0 passed, 1 failed') && printed.includes('Waiting'))
  write('a.json', doubling())
  await until(() => printed.includes('1 passed, 0 failed'))
  child.kill('SIGINT')
  expect(await once(child, 'exit')).toEqual([0, null])
})
