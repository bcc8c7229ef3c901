import {existsSync, readdirSync, readFileSync, statSync} from 'node:fs'
import {join} from 'node:path'
import {describe, expect, test} from 'vitest'
import {decryptFields} from '../../src/lib/support/n8n-cipher.js'
import {LocalInstance} from '../helpers/in-process.js'
import {call, chain, nodes} from '../helpers/instance.js'
import {asSaved, operatorOf} from './operator.js'

const {called, set, pause, hook, fail, sub, node} = nodes
const ownProcess = true

/** A data folder that no server has used. */
const it = test.extend<{instance: LocalInstance}>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
  instance: async ({}, use) => {
    const instance = await LocalInstance.create({N8N_ENCRYPTION_KEY: 'own-key'})
    await use(instance)
    await instance.remove()
  },
})

describe('with no server', () => {
  it('commands that read, and wrong usage, create nothing', async ({instance}) => {
    const {refuses} = operatorOf(instance)
    await Promise.all([
      refuses(['status'], 1, 'stored nothing'),
      refuses(['backup', 'copy.sqlite'], 1, 'stored nothing'),
      refuses(['kill-child'], 2, '--role'),
      refuses(['execute'], 2, 'Give either', {ownProcess}),
      refuses(['import:workflow'], 2, 'Missing required flag input'),
      refuses(['export:workflow'], 2, '--all'),
    ])
    expect(readdirSync(instance.home)).toEqual([])
  })

  it('execute prints only its result on stdout, and only its error on stderr', async ({instance}) => {
    const {ok, refuses, file} = operatorOf(instance)
    const logs = chain([called(), nodes.code('console.log("noise"); return $input.all()')])
    const args = ['execute', file('logs.json', logs), '--rawOutput', '--input', '{"a":1}']
    expect(JSON.parse(await ok(args, {env: {N8N_LOG_LEVEL: 'debug'}, ownProcess}))).toEqual([{a: 1}])
    await refuses(['execute', file('fails.json', chain([called(), fail()]))], 1, 'boom', {ownProcess})
  })

  it('work is stored for the next server', async ({instance}) => {
    const {ok, json, refuses, file, reaches} = operatorOf(instance)
    await ok(['import:workflow', '-i', file('w.json', {...chain([called()]), id: 'w'})])
    await ok(['publish:workflow', '--id', 'w'])
    const [{stdout, stderr}, stopped] = await Promise.all([
      // Two processes write to the one database, and each must close it to end.
      instance.command(['enqueue', 'w'], {ownProcess}),
      ok(['enqueue', 'w'], {ownProcess}),
      refuses(['enqueue', 'w', '--wait'], 2, 'needs a server'),
      refuses(['evaluate', 'w', '--cases', file('cases.json', {input: {}, expected: {}})], 2, 'needs a server'),
    ])
    const id = stdout.trim()
    expect(stderr).toContain('starts with the next')
    await ok(['stop-execution', stopped])
    expect(await json('status')).toMatchObject({mode: 'offline', processes: [], executions: {new: 1, canceled: 1}})

    expect(await ok(['list:executions', '--status', 'new'])).toMatch(new RegExp(`^ID .*\\n${id} +new .*$`))

    await instance.serve()
    await reaches(id, 'success')
  })

  it('after a server has been killed, its executions can be inspected and resumed, and a pause holds', async ({
    instance,
  }) => {
    const {ok, deployAs, start, reaches} = operatorOf(instance)
    await instance.launch()
    const id = await start(await deployAs('Waits', [called(), pause(), set('$json.body')]))
    await reaches(id, 'waiting')
    await instance.halt()
    expect(await ok(['inspect-execution', id])).toMatch(/Waits +at node "Pause", for a call/)
    await Promise.all([ok(['resume', id, '--input', '{"b":2}']), ok(['queue:pause'])])
    await instance.serve()
    expect(await instance.must('GET', '/status')).toMatchObject({paused: true, executions: {new: 1}})
    await ok(['queue:continue'])
    await reaches(id, 'success')
    expect(JSON.parse(await ok(['inspect-execution', id, '--node', 'Set']))).toEqual([{b: 2}])
  })

  it('workflows are imported whole or not at all, and exported as they came', async ({instance}) => {
    const {ok, json, refuses, file} = operatorOf(instance)
    const child = {
      ...chain([called()]),
      id: 'a/child',
      active: true,
      tags: [{id: 'theirs', name: 'orders'}],
      staticData: {global: {n: 1}},
    }
    const parent = {...chain([hook(), sub(child.id)]), id: 'parent', active: true}
    const namesake = {...chain([called()]), name: 'My workflow'}
    file('in/all.json', asSaved([parent, child, namesake, namesake, {...namesake, id: 'old', isArchived: true}]))
    file('in/deeper/Copied.json', {nodes: child.nodes, connections: {}})
    const imported = await json('import:workflow', '--separate', '-i', 'in', '--activeState', 'fromJson')
    expect(imported.map(({name, active}) => [name, active])).toEqual([
      [parent.name, true],
      [child.name, true],
      ...Array(3).fill(['My workflow', false]),
      ['Copied', false],
    ])

    const fresh = {...chain([called()]), id: 'fresh'}
    await Promise.all([
      refuses(['import:workflow', '-i', file('bad.json', [fresh, {nodes: [{}]}])], 1, 'bad.json, workflow 2'),
      refuses(
        ['import:workflow', '--publish', '-i', file('clash.json', [fresh, {...parent, id: 'rival'}])],
        1,
        /clash.json.*listens at/,
      ),
      ok(['export:workflow', '--backup', '-o', 'out']),
    ])
    expect((await ok(['list:workflow'])).split('\n').sort()).toEqual(
      imported.map(({id, name}) => `${id}|${name}`).sort(),
    )
    const exported = (name: string) => JSON.parse(readFileSync(join(instance.home, 'out', name), 'utf8'))
    expect(exported('a%2Fchild.json')).toMatchObject({...child, tags: [{name: 'orders'}]})
    expect(exported('old.json').isArchived).toBe(true)
    const later = file('later.json', {...child, staticData: {global: {n: 2}}})
    for (const [n, ...flags] of [[1], [2, '--static-data']]) {
      await ok(['import:workflow', '-i', later, ...flags])
      expect((await json('export:workflow', '--id', child.id))[0].staticData).toEqual({global: {n}})
    }
    await ok(['unpublish:workflow', '--all'])
    await refuses(['export:workflow', '--all', '--published'], 1, 'no published workflow')
  })

  it("credentials come in under another key, and leave under the instance's", async ({instance}) => {
    const {ok, json, refuses, file} = operatorOf(instance)
    // From: openssl enc -aes-256-cbc -md md5 -a -A -k other-key
    const data = 'U2FsdGVkX19CttG4PfB/F8m25kYsFDreub6C8wMhwBbUFxIuf6xqbPjDrcfk4po8kTng4Kny7Jj7YW24SJcYSw=='
    const fields = {name: 'x-token', value: 'sésame'}
    const plain = {name: 'Plain', type: 'acmeApi', data: {user: 'u', password: 'p'}}
    const input = [
      'import:credentials',
      '-i',
      file('c.json', asSaved([plain, {id: 'c', name: 'Token', type: 'httpHeaderAuth', data}])),
    ]
    await refuses(input, 1, /c.json: Credential "Token" was encrypted with another key/)
    await refuses(['export:credentials', '--all'], 1, 'no credential')
    const report = await ok([...input, '--key-file', file('config', {encryptionKey: 'other-key'})])
    expect(report).toMatch(/acmeApi +no installed package .*\n.* httpHeaderAuth\n/)

    const [[decrypted]] = await Promise.all([
      json('export:credentials', '--id', 'c', '--decrypted'),
      ok(['export:credentials', '--all', '-o', 'out.json']),
    ])
    expect(decrypted.data).toEqual(fields)
    const out = join(instance.home, 'out.json')
    expect(JSON.parse(readFileSync(out, 'utf8')).map((each) => decryptFields(each, 'own-key'))).toEqual(
      expect.arrayContaining([fields, plain.data]),
    )
    expect(statSync(out).mode & 0o777).toBe(0o600)
  })

  it('check gives every file a verdict, and sums up what is lacking', async ({instance}) => {
    const {file} = operatorOf(instance)
    const foreign = {name: 'Chat', type: 'n8n-nodes-acme.chat', typeVersion: 1}
    file('x/a.json', asSaved(chain([called(), set('{}')])))
    file('x/b.json', [chain([called(), foreign]), chain([foreign, node('New', 'set', 99)])])
    file('x/c/broken.json', '{\n  "nodes": [\n')
    file('x/d.json', chain([set('{}')]))
    const [report, asJson] = await Promise.all([
      instance.command(['check', 'x']),
      instance.command(['check', 'x', '--json']),
    ])
    expect(
      JSON.parse(asJson.stdout).map(({file, runnable, problems}) => [file, runnable, problems.map(({code}) => code)]),
    ).toEqual([
      ['x/a.json', true, []],
      ['x/b.json', false, ['unknown_type']],
      ['x/b.json', false, ['unknown_type', 'unknown_version']],
      ['x/c/broken.json', false, ['invalid_json']],
      ['x/d.json', false, ['no_trigger']],
    ])
    expect(report).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/broken.json, line 3[\s\S]* 2 +1 +n8n-nodes-acme.chat[\s\S]*1 of 5 workflows/),
    })
  })

  it('a backup taken under load restores its waiting executions, their files and its key', async ({
    instance,
    onTestFinished,
  }) => {
    const target = await LocalInstance.create({N8N_PORT: instance.env.N8N_PORT})
    onTestFinished(() => target.remove())
    await instance.serve()
    const text = 'payload '.repeat(50_000)
    const toFile = node('File', 'convertToFile', 1.1, {operation: 'toText', sourceProperty: 'body.text'})
    const read = nodes.code("return [{json: {}, binary: $('File').first().binary}]")
    const extract = node('Text', 'extractFromFile', 1, {operation: 'text'})
    const [waits, busy] = [
      await instance.deploy([hook('onReceived'), toFile, pause(), read, extract]),
      await instance.deploy([hook()]),
    ]
    await waits.call({text})
    const [{id}] = await waits.reach('waiting')
    const {resumeUrl} = await instance.must('GET', `/executions/${id}/surroundings`)
    await busy.call()

    let isLoaded = true
    const load = Promise.all(
      [1, 2].map(async () => {
        while (isLoaded) expect((await busy.call()).status).toBe(200)
      }),
    )
    const backup = join(instance.home, 'backup.sqlite')
    const summary = await operatorOf(instance)
      .ok(['backup', backup, '--include-key', '--json'], {ownProcess})
      .finally(() => {
        isLoaded = false
      })
    await load
    expect(JSON.parse(summary)).toMatchObject({files: 1, includesKey: true})

    const {ok, refuses, file} = operatorOf(target)
    await Promise.all([
      operatorOf(instance).refuses(['restore', backup], 1, 'Stop the server first'),
      refuses(
        ['restore', file('junk', 'not a database, though long enough to be taken for one')],
        1,
        'junk: this is not a backup',
      ),
      refuses(['restore', file('cut', readFileSync(backup).subarray(0, 50_000))], 1, 'cut: the backup is damaged'),
      refuses(['restore', backup], 2, 'encryption key', {env: {N8N_ENCRYPTION_KEY: 'wrong'}}),
    ])
    expect(existsSync(join(target.home, 'baton.sqlite'))).toBe(false)
    await instance.halt()
    await ok(['restore', backup])
    const {replaced} = await operatorOf(target).json('restore', backup)
    expect(readdirSync(replaced)).toContain('baton.sqlite')

    // It serves on the port of the instance that it replaces, so that the old resume URL is the one to call.
    await target.serve()
    await call(resumeUrl, {json: {}})
    await operatorOf(instance).reaches(id, 'success')
    expect(JSON.parse(await ok(['inspect-execution', id, '--node', 'Text']))[0].data).toBe(text)
    expect((await busy.executions('success')).length).toBeGreaterThan(1)
  })
})
