import {mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {afterAll, expect, test} from 'vitest'
import {readSettings} from '../../../src/lib/config/settings.js'
import {callOut, fileItem, withoutClaim} from '../../helpers/outside.js'

const top = mkdtempSync(join(tmpdir(), 'baton-files-'))
const [allowed, beside] = [`${top}/allowed`, `${top}/allowed-not`]
for (const folder of [`${allowed}/home`, `${allowed}/in (1)`, beside]) mkdirSync(folder, {recursive: true})
for (const file of ['a.txt', 'b[1].txt']) writeFileSync(`${allowed}/in (1)/${file}`, file)
for (const file of [`${beside}/private`, `${allowed}/home/private`]) writeFileSync(file, 'private')
symlinkSync(beside, `${allowed}/folder-link`)
symlinkSync(`${beside}/private`, `${allowed}/file-link`)
symlinkSync(`${beside}/new`, `${allowed}/dangling`)
afterAll(() => rmSync(top, {recursive: true}))

const {nodes: settings} = readSettings({N8N_RESTRICT_FILE_ACCESS_TO: allowed, BATON_HOME: `${allowed}/home`})
const run = (type: string, parameters, host = {}) =>
  callOut(type, parameters, {items: [fileItem('new')], host: {settings, ...host}})
const contents = ({items}) => items.map(({binary}) => atob(binary.data.data))

test('a pattern reads each file that it matches, and brackets in it are plain text', async () => {
  expect(contents(await run('readWriteFile', {fileSelector: `${allowed}/in (1)/*.txt`}))).toEqual(['a.txt', 'b[1].txt'])
  expect(contents(await run('readWriteFile', {fileSelector: `${allowed}/in (1)/b[1].txt`}))).toEqual(['b[1].txt'])
})

test('a file is written, appended to and replaced, but not without the claim', async () => {
  const fileName = `${allowed}/out`
  const write = (append: boolean, host?) =>
    run('readWriteFile', {operation: 'write', fileName, options: {append}}, host)
  expect((await write(true)).json).toEqual([{fileName}])
  await write(true)
  await write(false, withoutClaim)
  expect(readFileSync(fileName, 'utf8')).toBe('newnew')
  await write(false)
  expect(contents(await run('readBinaryFile', {filePath: fileName}))).toEqual(['new'])
})

test.for(['../allowed-not/private', 'folder-link/private', 'file-link', 'home/private'])(
  'no node reads or writes %s',
  async (way) => {
    const path = `${allowed}/${way}`
    for (const type of ['readWriteFile', 'readBinaryFile', 'readBinaryFiles', 'writeBinaryFile']) {
      const {error} = await run(type, {fileSelector: path, filePath: path, fileName: path})
      expect(error?.message, type).toMatch(/is not allowed/)
    }
    expect(readFileSync(path, 'utf8')).toBe('private')
  },
)

test.for(['dangling', 'folder-link/new'])('no file is made outside through %s', async (way) => {
  const {error} = await run('readWriteFile', {operation: 'write', fileName: `${allowed}/${way}`})
  expect([Boolean(error), readdirSync(beside)]).toEqual([true, ['private']])
})
