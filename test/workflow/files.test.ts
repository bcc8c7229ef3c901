import {mkdir, mkdtemp, rm, writeFile} from 'node:fs/promises'
import {tmpdir} from 'node:os'
import {dirname, join} from 'node:path'
import {afterAll, expect, test} from 'vitest'
import {readCredentials} from '../../src/lib/cli/transfer/credentials.js'
import {readExports} from '../../src/lib/cli/transfer/workflows.js'
import {findWorkflowFiles, readWorkflowFile} from '../../src/lib/workflow/files.js'

const folder = await mkdtemp(join(tmpdir(), 'baton-files-'))
afterAll(() => rm(folder, {recursive: true}))

async function save(name: string, content: string) {
  const path = join(folder, name)
  await mkdir(dirname(path), {recursive: true})
  await writeFile(path, content)
  return path
}

test('a file saved on Windows reads like any other', async () => {
  const path = await save(
    'windows.json',
    '\uFEFF{\r\n"id": 7, "name": "Größe", "active": true,\r\n"nodes": []\r\n}\r\n',
  )
  expect(await readWorkflowFile(path)).toMatchObject([{id: '7', definition: {name: 'Größe'}, raw: {active: true}}])
})

test('workflows without a name take that of their file', async () => {
  const selection = await readWorkflowFile(await save('copied.json', '{"nodes": [], "connections": {}}'))
  const list = await readWorkflowFile(await save('all.json', '[{"nodes": []}, {"nodes": []}]'))
  expect([...selection, ...list].map(({definition}) => definition.name)).toEqual(['copied', 'all 1', 'all 2'])
})

test.each([
  ['{\n"nodes": []\n"name": "x"}', ', line 3: not valid JSON (comma expected)'],
  ['', ': the file holds no JSON'],
  ['['.repeat(100_000), ': not valid JSON'],
  ['[{"nodes": []}, {"nodes": [{"name": "A"}]}]', ', workflow 2, line 1: Node "A" has no type'],
  [
    '{"nodes": [{"name": "A", "type": "t",\n"typeVersion": "x"}]}',
    ', line 2: The typeVersion of node "A" is not a number',
  ],
  ['{"nodes": [],\r\n"connections": {\r\n"A": 1}}', ', line 3: The connections of node "A" are not an object'],
])('broken file %# is refused in one line', async (content, cause) => {
  const path = await save('broken.json', content)
  await expect(readWorkflowFile(path)).rejects.toMatchObject({refusal: 'invalid', message: path + cause})
})

test('a path that does not exist is refused by name', async () => {
  const path = join(folder, 'absent')
  await expect(findWorkflowFiles([path])).rejects.toMatchObject({refusal: 'notFound', message: `${path}: no such file`})
})

test('folders are searched at any depth, without hidden files and packages', async () => {
  const names = ['tree/a/b.json', 'tree/c.JSON', 'tree/notes.md', 'tree/.git/x.json', 'tree/node_modules/p.json']
  const [b, c = ''] = await Promise.all(names.map((name) => save(name, '{}')))
  expect(await findWorkflowFiles([join(folder, 'tree'), c])).toEqual([b, c])
})

test('workflows and credentials in one folder are each read without the other', async () => {
  const credential = {name: 'Shop', type: 'httpHeaderAuth', data: 'encrypted'}
  await save('backup/shop.json', JSON.stringify(credential))
  await save('backup/stock.json', '{"nodes": []}')
  await save(
    'backup/both.json',
    JSON.stringify([
      {...credential, name: 'Bank'},
      {name: 'Orders', nodes: []},
    ]),
  )
  const backup = join(folder, 'backup')
  expect((await readExports(backup)).map(({workflow}) => workflow.name)).toEqual(['Orders', 'stock'])
  expect((await readCredentials(backup, {})).map(({name}) => name)).toEqual(['Bank', 'Shop'])
  await expect(readExports(join(backup, 'shop.json'))).rejects.toThrow('it holds no workflow')
})

test('tests and policies beside the workflows are passed over, also when they are named', async () => {
  const workflow = await save('team/quote.json', '{"nodes": []}')
  const cases = await save('team/quote.test.json', '{"workflow": "quote.json", "cases": []}')
  await save('team/baton.policies.json', '{}')
  expect(await findWorkflowFiles([join(folder, 'team')])).toEqual([workflow])
  expect(await findWorkflowFiles([workflow, cases])).toEqual([workflow])
})
