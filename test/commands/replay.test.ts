import {readFileSync} from 'node:fs'
import {join} from 'node:path'
import {afterAll, beforeAll, expect, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {API_KEY, call, chain, nodes, startMock} from '../helpers/instance.js'
import {folderWith} from '../testing/folder.js'

const {set, code, hook} = nodes
let instance: LocalInstance
let mock: Awaited<ReturnType<typeof startMock>>
beforeAll(async () => {
  ;[instance, mock] = await Promise.all([LocalInstance.served({GENERIC_TIMEZONE: 'Asia/Tokyo'}), startMock()])
})
afterAll(() => instance.remove().then(mock.close))

/** Runs the nodes on the instance, and gives commands that reach it by its URL alone. */
async function executed(steps: object[], request = {}) {
  const start = hook()
  const {id: workflowId} = await instance.must('POST', '/workflows', chain([start, ...steps]))
  await instance.must('POST', `/workflows/${workflowId}/activate`)
  await call(`${instance.url}/webhook/${start.parameters.path}?access_token=in-the-query-1`, {json: {n: 1}, ...request})
  const [{id}] = (await instance.must('GET', `/executions?workflowId=${workflowId}`)).data
  const folder = folderWith({})
  const remote = (...args: string[]) => folder.run([...args, '--url', instance.url], {BATON_API_KEY: API_KEY})
  const edit = (...edited: object[]) => folder.write('edited.json', chain([start, ...edited]))
  const replay = (...edited: object[]) => {
    edit(...edited)
    return remote('replay', id, '--file', 'edited.json')
  }
  const save = async (...flags: string[]) => {
    const {code, stderr} = await remote('inspect-execution', id, '--save-test', 'saved.test.json', ...flags)
    expect(code, stderr).toBe(0)
    return readFileSync(join(folder.cwd, 'saved.test.json'), 'utf8')
  }
  return {id, remote, edit, replay, save, write: folder.write, test: () => folder.run(['test'])}
}

test('a replay has the clock and the zone of the execution, and calls nobody', async () => {
  const helper = code(`return [{json: await this.helpers.httpRequest({url: '${mock.url}/clock?a=1', json: true})}]`)
  const {id, remote} = await executed([
    helper,
    set('{a: $json.a, at: $now.toISO(), ms: Date.now(), url: $execution.resumeUrl}'),
  ])
  const {startTime} = (await instance.must('GET', `/executions/${id}?includeData=true`)).data.resultData.runData.Set[0]
  const {code: exit, stdout, stderr} = await remote('replay', id)

  expect([exit, mock.hits('clock').length]).toEqual([0, 1])
  expect(JSON.parse(stdout)).toMatchObject([{a: '1', ms: startTime, at: expect.stringMatching(/\+09:00$/)}])
  expect(stderr).toMatch(/Taken from the record: Code\nEvery node did what it did then/)
})

test('an edit shows what differs, and stops at a new node that would call out', async () => {
  const look = mock.node('look', {n: '={{ $json.body.n }}'})
  const {id, remote, replay} = await executed([look, code('throw new Error("boom")')])
  expect(await remote('replay', id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Node "Code" failed: boom'),
  })

  const fixed = await replay(mock.node('look', {n: '={{ $json.body.n + 1 }}'}), code('return [{json: {n: $json.n}}]'))
  expect([fixed.code, JSON.parse(fixed.stdout)]).toEqual([0, [{n: '1'}]])
  expect(fixed.stderr).toMatch(
    /success, and was error[\s\S]*would be called differently[\s\S]*Code has another result[\s\S]*- .*boom/,
  )

  const stopped = await replay(look, {...mock.node('added'), name: 'Added', onError: 'continueRegularOutput'})
  expect(stopped).toMatchObject({code: 1, stdout: '', stderr: expect.stringContaining('Stopped at node "Added"')})
  expect([mock.hits('look').length, mock.hits('added').length]).toEqual([1, 0])
})

test('a saved test passes, fails once the workflow does something else, and holds no secret', async () => {
  const {id: variable} = await instance.must('POST', '/variables', {key: 'SHOP', value: 'old-variable-7'})
  await instance.must('POST', '/variables', {key: 'UNUSED', value: 'unused-variable-7'})
  const steps = (factor: number) => [
    set(
      "{copy: $json.headers.authorization, url: $execution.resumeUrl, shop: 'at ' + $vars.SHOP, at: $now.toISO()}",
      'Copy',
    ),
    mock.node('login', {refresh_token: 'written-in-the-node', n: '2'}),
    code('return [{json: {n: $json.n, luck: Math.random()}}]'),
    set(`{n: $json.n * ${factor}, copy: $('Copy').first().json}`),
  ]
  const headers = {authorization: 'Bearer in-a-header-1', cookie: 'sid=in-a-cookie-1', 'x-shop': 'a1b2c3d4e5f6a7b8c9'}
  const {id, save, edit, test: runTests} = await executed(steps(2), {headers, json: {password: 'pw1'}})
  await instance.must('PUT', `/variables/${variable}`, {key: 'SHOP', value: 'new-variable-7'})
  const {url} = (await instance.must('GET', `/executions/${id}?includeData=true`)).data.resultData.runData.Copy[0].data
    .main[0][0].json
  const saved = await save()

  const secrets = [
    'in-a-header',
    'in-a-cookie',
    'a1b2c3',
    'in-the-query',
    'pw1',
    '-variable-7',
    'written-in',
    url.split('=')[1],
  ]
  expect(secrets.filter((secret) => saved.includes(secret))).toEqual([])
  expect(Object.keys(JSON.parse(saved).cases[0].mocks)).toEqual([steps(2)[1].name, 'Code'])
  expect(await runTests()).toMatchObject({code: 0})

  edit(...steps(2))
  await save('--for', 'edited.json')
  expect(await runTests()).toMatchObject({code: 0})
  edit(...steps(3))
  expect(await runTests()).toMatchObject({code: 1, stdout: expect.stringMatching(/\+\s+"n": 6/)})
  expect(mock.hits('login')).toHaveLength(1)
})

test('a saved test holds no secret from a typed address, a form or the inside of a login', async () => {
  const secrets = ['AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw', 'b6907d289e10d714', 'in-a-form', 'in-a-jar-1', 'in-a-login']
  const [bot, appid, form, sid, pass] = secrets
  const posting = nodes.node('Post', 'httpRequest', 4.2, {
    method: 'POST',
    url: `${mock.url}/bot123456:${bot}/send?appid=${appid}`,
    sendBody: true,
    contentType: 'raw',
    rawContentType: 'application/x-www-form-urlencoded',
    body: `client_secret=${form}&grant_type=client_credentials`,
  })
  const json = {
    cookies: {sid},
    smtp: {user: 'shop', pass},
    bypass: 'harmless',
    order: `${mock.url}/order-1234567890123`,
  }
  const {save, edit, test: runTests} = await executed([posting], {json})
  const saved = await save()

  expect(secrets.filter((secret) => saved.includes(secret))).toEqual([])
  expect(JSON.stringify(JSON.parse(saved).cases)).toMatch(/"bypass":"harmless".*order-1234567890123/)
  expect(await runTests()).toMatchObject({code: 0})
  edit(posting)
  await save('--for', 'edited.json')
  expect(await runTests()).toMatchObject({code: 0})
})

test('a wait gets the answer that it got, and one that is still open is waited at again', async () => {
  const {id, remote, save, test: runTests} = await executed([nodes.pause(), set('{ok: $json.body.ok}')])
  expect(await remote('replay', id)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('waiting at node "Pause"'),
  })
  await remote('resume', id, '--input', '{"ok": 5}', '--wait')

  expect(JSON.parse((await remote('replay', id)).stdout)).toEqual([{ok: 5}])
  await save()
  expect(await runTests()).toMatchObject({code: 0})
})

test('saving adds to the cases of a file, and overwrites none', async () => {
  const {id, remote, edit, write, save} = await executed([set('{n: 1}')])
  edit(set('{n: 1}'))
  write('saved.test.json', {workflow: 'edited.json', cases: [{name: 'by hand'}]})
  await save()
  expect(JSON.parse(await save())).toMatchObject({
    workflow: 'edited.json',
    cases: [{name: 'by hand'}, {executionId: id}],
  })

  write('other.test.json', {workflow: 'other.json', cases: [{}]})
  expect(await remote('inspect-execution', id, '--save-test', 'other.test.json', '--for', 'edited.json')).toMatchObject(
    {code: 1},
  )
  expect(await remote('inspect-execution', id, '--save-test', 'edited.json')).toMatchObject({code: 2})
})
