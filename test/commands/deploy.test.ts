import {renameSync, rmSync} from 'node:fs'
import {join} from 'node:path'
import {expect, onTestFinished, test} from 'vitest'
import {deployAtBoot} from '../../src/lib/roles/boot-workflows.js'
import {readFolder} from '../../src/lib/workflow/folder.js'
import {LocalInstance} from '../helpers/in-process.js'
import {call, chain, nodes} from '../helpers/instance.js'
import {asSaved, operatorOf} from './operator.js'

const {node, hook, set, sub, called, onError} = nodes

async function team(env = {}) {
  const instance = await LocalInstance.served(env)
  onTestFinished(() => instance.remove())
  const operator = operatorOf(instance)
  const write = (id: string, list: object[], more = {}) =>
    operator.file(`flows/${id}.json`, {...chain(list), id, name: id, ...more})
  return {
    ...operator,
    instance,
    write,
    answering: (id: string, value: unknown, more = {}) =>
      write(id, [hook('lastNode', {path: id}), set(`{value: ${value} }`)], more),
    remove: (id: string) => rmSync(join(instance.home, `flows/${id}.json`)),
    deploy: async (...flags: string[]) =>
      (await operator.json('deploy', 'flows', ...flags)).map(({name, change}) => `${name} ${change}`),
    async answer(path: string) {
      const {status, body} = await call(`${instance.url}/webhook/${path}`, {json: {}})
      return status === 200 ? body.value : status
    },
  }
}

test('a deploy shows and makes only the changes, and a dry run makes none', async () => {
  const {instance, answering, deploy, answer, ok, json} = await team()
  answering('price', 10)
  answering('stock', 1)
  expect(await json('deploy', 'flows')).toEqual(['price', 'stock'].map((id) => ({id, name: id, change: 'added'})))
  answering('price', 12, {tags: [{name: 'shop'}]})
  const shown = await ok(['deploy', 'flows', '--dry-run'])
  expect(shown).toMatch(/~ price .*\n +tags: "" → "shop"\n +Set\n.*10 .* → .*12 [\s\S]*Dry run: 1 changed, 1 unchanged/)
  expect(await answer('price')).toBe(10)
  expect(await deploy()).toEqual(['price changed', 'stock unchanged'])
  expect(await answer('price')).toBe(12)
  const {number} = instance.running.core.deployment.current
  expect(await deploy()).toEqual(['price unchanged', 'stock unchanged'])
  expect(instance.running.core.deployment.current.number).toBe(number)
})

test('a file that the editor has only rearranged becomes the draft, and what is published stays', async () => {
  const {instance, write, file, deploy, json} = await team()
  const start = hook()
  write('a', [start])
  await deploy()
  const {activeVersionId} = await instance.must('GET', '/workflows/a')
  file('flows/a.json', asSaved({...chain([{...start, position: [5, 5]}]), name: 'a', id: 'a'}))
  expect(await deploy()).toEqual(['a unchanged'])
  expect(await instance.must('GET', '/workflows/a')).toMatchObject({activeVersionId, nodes: [{position: [5, 5]}]})
  expect(await json('history', 'a')).toHaveLength(1)
})

test('all that is missing is named at once, and nothing changes until it is there', async () => {
  const {instance, write, answering, deploy, answer, ok} = await team()
  answering('price', 10)
  await deploy()
  answering('price', 12)
  const request = (name: string, parameters: object) => ({
    ...node(name, 'httpRequest', 4.2, {url: '={{ $vars.SHOP }}', ...parameters}),
    credentials: {httpHeaderAuth: {id: 'elsewhere', name: 'Shop key'}, httpBasicAuth: {name: 'Left over'}},
  })
  const signed = request('Call', {authentication: 'genericCredentialType', genericAuthType: 'httpHeaderAuth'})
  const table = node('Rows', 'dataTable', 1, {operation: 'get', dataTableId: {mode: 'name', value: 'Stock'}})
  const shop = chain([hook(), signed, table, sub('child')], {errorWorkflow: 'alarm'})
  write('shop', [], {...shop, name: 'shop', nodes: [...shop.nodes, request('Stray', {url: '={{ $vars.OLD }}'})]})
  write('slack', [hook(), node('Post', 'slack', 2.3)])

  const {code, stderr} = await instance.command(['deploy', 'flows'])
  expect([code, await answer('price')]).toEqual([1, 10])
  const expected = [/calls workflow child/, /"Shop key"/, /variable SHOP/, /table "Stock"/, /error workflow alarm/]
  const problems = stderr.split('\n').filter((line) => line.startsWith('flows/'))
  expect(problems).toEqual(
    [...expected, /slack.json.*packages:install n8n-nodes-base/].map((one) => expect.stringMatching(one)),
  )
  const checked = await instance.command(['check', 'flows', '--url', instance.url, '--json'])
  expect(JSON.parse(checked.stdout).map((verdict) => verdict.problems.length)).toEqual([0, 5, 1])
  const folder = await readFolder(join(instance.home, 'flows'))
  expect((await instance.api('POST', '/deploy', folder)).status).toBe(400)

  write('slack', [hook(), {...node('Post', 'slack', 2.3), disabled: true}])
  write('child', [called()])
  write('alarm', [onError()])
  await instance.must('POST', '/credentials', {name: 'Shop key', type: 'httpHeaderAuth', data: {name: 'a', value: 'b'}})
  await instance.must('POST', '/variables', {key: 'SHOP', value: 'x'})
  await instance.must('POST', '/data-tables', {name: 'Stock', columns: []})
  await ok(['check', 'flows', '--instance'])
  await deploy()
  expect(await answer('price')).toBe(12)
})

test('a prune frees paths and keeps executions, and refuses an empty or wrong folder', async () => {
  const {instance, answering, write, remove, deploy, answer, refuses, file, ok} = await team()
  answering('price', 10)
  answering('stock', 1)
  await deploy()
  await answer('stock')
  file('empty/price.test.json', {})
  await refuses(['deploy', 'empty', '--prune'], 1, 'holds no workflow')
  file('other/a.json', chain([hook()]))
  await refuses(['deploy', 'other', '--prune'], 1, 'would unpublish 2 of the 2')

  remove('stock')
  expect(await deploy()).toEqual(['price unchanged'])
  write('caller', [hook(), sub('stock')])
  expect((await instance.command(['deploy', 'flows', '--prune'])).stderr).toContain('would no longer be published')
  write('caller', [hook('lastNode', {path: 'stock'}), set('{value: 2}')])
  expect(await deploy('--prune')).toEqual(['caller added', 'price unchanged', 'stock removed'])
  expect(await answer('stock')).toBe(2)
  expect((await instance.must('GET', '/executions?workflowId=stock')).data).toHaveLength(1)
  await ok(['delete:workflow', 'caller', '--yes'])
  await ok(['rollback', 'stock'])
  expect(await answer('stock')).toBe(1)
})

test('a prune of more than half, as of a subfolder, takes a limit that allows it', async () => {
  const {answering, deploy, answer, refuses, file, json} = await team()
  answering('price', 10)
  answering('stock', 1)
  file('flows/shop/cart.json', {...chain([hook()]), id: 'cart'})
  await deploy()
  const prune = ['deploy', 'flows/shop', '--prune']
  await refuses([...prune, '--yes'], 1, 'pass --prune-limit 2')
  await refuses([...prune, '--yes', '--prune-limit', '1'], 1, 'the limit is 1')
  expect(await answer('price')).toBe(10)
  expect(await json(...prune, '--prune-limit', '2')).toHaveLength(3)
  expect(await answer('price')).toBe(404)
})

test('a deploy does not unpublish a workflow that one outside its folder uses', async () => {
  const {instance, write, deploy} = await team()
  write('child', [called()])
  write('parent', [hook(), sub('child')])
  await deploy()
  write('child', [called()], {isArchived: true})
  const {code, stderr} = await instance.command(['deploy', 'flows/child.json'])
  expect([code, stderr]).toEqual([1, expect.stringContaining('the sub-workflow of "parent", which stays published')])
  write('parent', [hook()])
  expect(await deploy()).toEqual(['child changed', 'parent changed'])
})

test('deleting a workflow names the published ones that use it', async () => {
  const {instance, write, deploy, ok, json} = await team()
  write('child', [called()])
  write('alarm', [onError()])
  write('parent', [hook(), sub('child')], {settings: {errorWorkflow: 'alarm'}})
  await deploy()
  await ok(['unpublish:workflow', '--id', 'alarm'])
  const {code, stderr} = await instance.command(['delete:workflow', 'alarm'])
  expect([code, stderr]).toEqual([1, expect.stringMatching(/"parent" .* its error workflow.*\n.*pass --yes/)])
  expect((await json('delete:workflow', 'child', '--yes')).usedBy).toEqual([
    {id: 'parent', name: 'parent', use: 'sub-workflow'},
  ])
})

test('a workflow without an id is known after a rename, and a copy of it is a workflow of its own', async () => {
  const {instance, file, json} = await team()
  const start = hook()
  const save = (path: string, name?: string, value = 1, first = start) =>
    file(`flows/${path}.json`, {...chain([first, set(`{value: ${value} }`)]), name})
  const deploy = () => json('deploy', 'flows')
  save('first')
  const [{id}] = await deploy()
  renameSync(join(instance.home, 'flows/first.json'), join(instance.home, 'flows/second.json'))
  expect(await deploy()).toEqual([{id, name: 'second', change: 'changed'}])
  save('second', 'Third', 2)
  expect(await deploy()).toEqual([{id, name: 'Third', change: 'changed'}])
  save('first', undefined, 2, hook())
  expect(await deploy()).toEqual([
    {id: expect.not.stringContaining(id), name: 'first', change: 'added'},
    {id, name: 'Third', change: 'unchanged'},
  ])
  file('elsewhere/second.json', {...chain([hook(), set('{value: 2 }')]), name: 'Copy'})
  expect(await json('deploy', 'elsewhere')).toMatchObject([{change: 'added'}])
})

test('a folder declares policies, and a broken file is named and changes nothing', async () => {
  const {answering, deploy, file, json, refuses, answer} = await team()
  answering('price', 10, {name: 'Price'})
  file('flows/baton.policies.json', {Price: {concurrency: 2, rate: '100/min'}})
  await deploy()
  expect(await deploy()).toEqual(['Price unchanged'])
  file('flows/baton.policies.json', {price: {recovery: 'safe'}})
  expect(await deploy()).toEqual(['Price changed'])
  expect(await json('policy', 'price')).toMatchObject({concurrency: null, rate: null, recovery: 'safe'})

  answering('price', 12)
  for (const [content, message] of [
    [{prise: {}}, 'baton.policies.json, "prise": no workflow'],
    [{price: {limit: 1}}, 'no "limit"'],
    [{price: {rate: 5}}, 'rate must be'],
    ['{\n"price": {,}}', 'baton.policies.json, line 2: not valid JSON'],
  ]) {
    file('flows/baton.policies.json', content)
    await refuses(['deploy', 'flows'], 1, message)
  }
  file('flows/baton.policies.json', {})
  file('flows/twin.json', {...chain([hook()]), id: 'price'})
  await refuses(['deploy', 'flows'], 1, 'also has the id price')
  expect(await answer('price')).toBe(10)
})

test('each rollback goes further back, and a boot says that it undoes one', async () => {
  const {instance, answering, deploy, answer, ok, json, refuses} = await team()
  for (const value of [1, 2, 3]) {
    answering('price', value)
    await deploy('--message', `price ${value}`)
  }
  const [third] = await json('history', 'price')
  expect(third).toMatchObject({cause: 'deploy', message: 'price 3', isCurrent: true})
  for (const value of [2, 1]) {
    await ok(['rollback', 'price'])
    expect(await answer('price')).toBe(value)
  }
  await refuses(['rollback', 'price'], 1, 'no earlier version')
  await refuses(['rollback', 'price', '--to', 'zz'], 1, 'no version zz')
  expect(await ok(['deploy', 'flows', '--dry-run'])).toContain('This undoes a rollback.')

  answering('lacking', '$vars.LATER')
  await deployAtBoot(join(instance.home, 'flows'), instance.running)
  expect(await answer('price')).toBe(3)
  await expect.poll(() => instance.log).toMatch(/variable LATER[\s\S]*undoes the rollback of/)
  await ok(['rollback', 'price'])
  expect(await answer('price')).toBe(1)
  const offered = await ok(['complete', 'bash', '--', 'baton rollback price --to '])
  expect(offered.split('\n')).toContain(third.versionId.slice(0, 8))
  await ok(['rollback', 'price', '--to', third.versionId.slice(0, 8), '-m', 'fine after all'])
  expect(await ok(['history', 'price'])).toMatch(/MESSAGE\n\w{8} +current .* rollback +fine after all\n/)
})

test('a deploy is refused if the instance has changed since its plan, and a read-only key may only plan', async () => {
  const {instance, answering, deploy, ok} = await team()
  answering('price', 1)
  const folder = await readFolder(join(instance.home, 'flows'))
  const {digest} = await instance.must('POST', '/deploy/plan', folder)
  answering('price', 2)
  await deploy()
  expect((await instance.api('POST', '/deploy', {...folder, expect: digest})).status).toBe(409)
  const env = {BATON_API_KEY: await ok(['keys:create', 'review', '--read-only'])}
  await ok(['deploy', 'flows', '--dry-run'], {env})
  expect((await instance.command(['deploy', 'flows'], {env})).code).not.toBe(0)
})

test('a published workflow is deleted only on request, and an import says what is unchanged', async () => {
  const {answering, deploy, refuses, ok, json} = await team()
  answering('price', 1)
  await deploy()
  expect(await ok(['import:workflow', '--input', 'flows'])).toMatch(/unchanged +published/)
  await refuses(['delete:workflow'], 2, 'Give the id or name')
  await refuses(['delete:workflow', 'price'], 1, 'is published')
  await ok(['delete:workflow', '--id', 'price', '--yes'])
  expect(await deploy()).toEqual(['price added'])
  expect(await json('history', 'price')).toHaveLength(1)
})
