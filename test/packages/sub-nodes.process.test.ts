import {readFileSync} from 'node:fs'
import {join} from 'node:path'
import {afterAll, describe, expect, onTestFinished, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {call, nodes, outputOf, startMock, until} from '../helpers/instance.js'
import {deployThinker, httpTool, inTurn, KEY, part, startModel, thinkersFolder, use} from './thinkers.js'

const BATON_PACKAGES = thinkersFolder()
const [instance, mock] = await Promise.all([LocalInstance.served({BATON_PACKAGES, N8N_METRICS: 'true'}), startMock()])
afterAll(() => instance.remove().then(mock.close))

const runsOf = (execution, node) => execution.data.resultData.runData[node] ?? []
const statusesOf = (execution, node) => runsOf(execution, node).map(({executionStatus}) => executionStatus)

describe.each([1, 2])('a root of version %d', (version) => {
  const named = (label) => `${label}${version}`
  const client = version === 1 ? 'http' : 'fetch'

  test("gives a tool the model's arguments, its own item and earlier nodes", async () => {
    const fields = {
      n: "={{ $fromAI('n') }}",
      text: '={{ $json.text }}',
      size: "={{ $('Hook').item.json.body.list.length }}",
    }
    const model = await startModel(inTurn(use('look', {n: 4})))
    const workflow = await deployThinker(instance, version, model, [httpTool(mock, 'look', 'GET', fields)])
    expect((await workflow.ask('Hi')).body).toEqual([{say: ['[{"n":"4","text":"Hi","size":"1"}]']}])
    const execution = await workflow.ended()
    expect(statusesOf(execution, 'Model')).toEqual(['success', 'success'])
    expect(runsOf(execution, 'look')).toMatchObject([
      {inputOverride: {ai_tool: [[{json: {n: 4}}]]}, source: [{previousNode: 'Thinker'}]},
    ])
    expect(statusesOf(execution, 'Thinker')).toEqual(['success'])
  })

  test('waits as a row with a tool that waits, and then asks and calls nothing twice', async () => {
    const child = await instance.deploy([nodes.called(), nodes.link(), nodes.pause(), nodes.set('$json.body')])
    const review = {
      ...nodes.node('review', '', 2.2, {workflowId: child.id}),
      type: '@n8n/n8n-nodes-langchain.toolWorkflow',
    }
    const model = await startModel(inTurn(use(named('pay'), {n: 1}), use('review', {input: 'order'})))
    const workflow = await deployThinker(instance, version, model, [httpTool(mock, named('pay'), 'POST'), review], {
      thinker: {text: '={{ $now }}'},
    })
    const answer = workflow.ask()
    const [[waiting]] = await Promise.all([child.reach('waiting'), workflow.reach('waiting')])
    await call(outputOf(waiting, 'Link')[0].url, {json: {approved: true}})
    const [execution] = await workflow.reach('success')
    expect(outputOf(execution, 'Thinker')[0].say.map((text) => JSON.parse(text))).toEqual([
      [{n: '1'}],
      [{approved: true}],
    ])
    expect([model.asked.length, mock.hits(named('pay')).length, runsOf(execution, 'Model').length]).toEqual([3, 1, 3])
    await answer
  })

  test('that is stopped gives up its request, sends no other, and closes its memory', async () => {
    const model = await startModel(() => undefined)
    const memory = part('Notes', 'notebook', {url: `${mock.url}/${named('stopped')}`})
    const workflow = await deployThinker(instance, version, model, [memory], {model: {tries: 5, client}})
    const answer = workflow.ask()
    await until(() => model.asked.length)
    await instance.must('POST', `/executions/${(await workflow.reach('running'))[0].id}/stop`)
    await Promise.all([answer, until(() => model.hungUp), mock.reached(`${named('stopped')}-closed`)])
    expect([model.asked.length, (await workflow.ended()).status]).toEqual([1, 'canceled'])
  })

  test("keeps to its model's own timeout", async () => {
    const workflow = await deployThinker(instance, version, await startModel(() => undefined), [], {
      model: {timeout: 20, client},
    })
    await workflow.ask()
    expect((await workflow.ended()).data.resultData.error.message).toContain('timeout')
  })

  test('with Retry On Fail and a limit on its turns comes to an end', async () => {
    const model = await startModel(() => use(named('again')))
    const workflow = await deployThinker(instance, version, model, [httpTool(mock, named('again'))], {
      thinker: {maxTurns: 2},
      more: {retryOnFail: true, maxTries: 3, waitBetweenTries: 1},
    })
    await workflow.ask()
    expect((await workflow.ended()).data.resultData.error.message).toBe('Too many turns')
    expect([model.asked.length, mock.hits(named('again')).length]).toEqual(version === 1 ? [6, 6] : [2, 2])
  })

  test.each([
    ['a refusal', (response) => void response.writeHead(429).end('Slow down')],
    ['a broken stream', (response) => void response.writeHead(200).write('{"say', () => response.destroy())],
    ['an answer that it cannot use', () => use('unknown')],
  ])("fails with %s and keeps its turns, and an operator's retry asks only that again", async (label, fail) => {
    const pay = named(label.replaceAll(' ', '_'))
    const turns = inTurn(use(pay, {n: 1}))
    const model = await startModel((messages, response) =>
      model.asked.length === 2 ? fail(response) : turns(messages),
    )
    const workflow = await deployThinker(instance, version, model, [httpTool(mock, pay, 'POST')], {model: {client}})
    await workflow.ask()
    const failed = await workflow.ended()
    expect([failed.status, statusesOf(failed, 'Model').length, statusesOf(failed, pay)]).toEqual([
      'error',
      2,
      ['success'],
    ])

    await instance.must('POST', `/executions/${failed.id}/retry`, {})
    const [retried] = await workflow.reach('success')
    expect(outputOf(retried, 'Thinker')).toEqual([{say: ['[{"n":"1"}]']}])
    expect([model.asked.length, mock.hits(pay).length, runsOf(retried, 'Model').length]).toEqual([3, 1, 3])
  })
})

test.each([
  ['an answer that it cannot use, asks again for its batch', () => use('unknown'), ['c', 'd']],
  ['a refusal, asks again for that item', (response) => void response.writeHead(400).end(), ['c']],
])("an operator's retry of a root that one of its items has failed with %s", async (_, fail, askedAgain) => {
  let isMended = false
  const model = await startModel(async ([text], response) => {
    if (text === 'c' && !isMended) return fail(response)
    // The last answer is a good one.
    if (text === 'd') await until(() => model.asked.flat().includes('c'))
    return {say: text}
  })
  const workflow = await deployThinker(instance, 1, model, [], {thinker: {batching: {batchSize: 2}}})
  await workflow.ask('a', 'b', 'c', 'd')
  const failed = await workflow.ended()
  isMended = true
  await instance.must('POST', `/executions/${failed.id}/retry`, {})
  const [retried] = await workflow.reach('success')
  expect(outputOf(retried, 'Thinker').map(({say}) => say)).toEqual(['a', 'b', 'c', 'd'])
  expect(model.asked.slice(4).flat().sort()).toEqual(askedAgain)
})

test("a tool that is called as a function sees all its root's items, and leaves a run for each try", async () => {
  const flaky = await startModel((_, response) =>
    flaky.asked.length === 1 ? void response.writeHead(500).end() : {ok: true},
  )
  const parameters = {
    method: 'POST',
    url: flaky.url,
    sendBody: true,
    specifyBody: 'json',
    jsonBody: '={{ {messages: $input.all().length} }}',
  }
  const tool = {...nodes.node('flaky', 'httpRequestTool', 4.2, parameters), retryOnFail: true, waitBetweenTries: 1}
  const model = await startModel((messages) => (messages[0] === 'a' ? inTurn(use('flaky')) : inTurn())(messages))
  const workflow = await deployThinker(instance, 1, model, [tool])
  expect((await workflow.ask('a', 'b')).body).toEqual([{say: ['[{"ok":true}]']}, {say: []}])
  expect([statusesOf(await workflow.ended(), 'flaky'), flaky.asked]).toEqual([
    ['error', 'success'],
    [2, 2],
  ])
})

test('a hosted node runs a sub-workflow, and waits with it', async () => {
  const child = await instance.deploy([nodes.called(), nodes.link(), nodes.pause(), nodes.set('$json.body')])
  const model = await startModel(inTurn(use('Delegate', {n: 1})))
  const workflow = await deployThinker(instance, 1, model, [part('Delegate', 'sender', {workflowId: child.id})])
  const answer = workflow.ask()
  const [[waiting]] = await Promise.all([child.reach('waiting'), workflow.reach('waiting')])
  await call(outputOf(waiting, 'Link')[0].url, {json: {done: true}})
  expect(outputOf((await workflow.reach('success'))[0], 'Thinker')).toEqual([{say: ['{"done":true}']}])
  expect([model.asked.length, (await child.executions()).length]).toEqual([2, 1])
  await answer
})

test('a tool that is under way when another begins to wait is finished, and not run again', async () => {
  const child = await instance.deploy([nodes.called(), nodes.link(), nodes.pause(), nodes.set('$json.body')])
  const model = await startModel(async (messages) => {
    if (messages[0] === 'Delegate') await mock.reached('beside')
    return inTurn(use(messages[0], {n: 1}))(messages)
  })
  const workflow = await deployThinker(instance, 1, model, [
    part('Pay', 'sender', {url: `${mock.url}/beside`, method: 'POST'}),
    part('Delegate', 'sender', {workflowId: child.id}),
  ])
  const release = mock.hold('beside')
  const answer = workflow.ask('Pay', 'Delegate')
  const [waiting] = await child.reach('waiting')
  release()
  await workflow.reach('waiting')
  await call(outputOf(waiting, 'Link')[0].url, {json: {done: true}})
  const [execution] = await workflow.reach('success')
  expect(outputOf(execution, 'Thinker')).toEqual([{say: ['{"n":"1"}']}, {say: ['{"done":true}']}])
  expect(mock.hits('beside')).toHaveLength(1)
  await answer
})

test('a root that has failed leaves no request under way', async () => {
  const model = await startModel(async ([text]) => {
    if (text === 'fail') return until(() => model.asked.length === 2).then(() => use('unknown'))
  })
  const workflow = await deployThinker(instance, 1, model, [], {thinker: {batching: {failsAtOnce: true}}})
  expect((await workflow.ask('slow', 'fail')).status).toBe(500)
  await expect.poll(() => model.hungUp).toBe(1)
})

test('each memory is closed, also when its root fails', async () => {
  const model = await startModel(([text]) => (text === 'fail' ? use('unknown') : {say: 'ok'}))
  const workflow = await deployThinker(instance, 2, model, [part('Notes', 'notebook', {url: `${mock.url}/notes`})])
  for (const text of ['one', 'fail', 'two']) await workflow.ask(text)
  expect(['opened', 'saved', 'closed'].map((step) => mock.hits(`notes-${step}`).length)).toEqual([3, 2, 3])
})

test('a sub-node that is missing or cannot be set up is named', async () => {
  const model = await startModel(inTurn())
  const broken = await deployThinker(instance, 1, model, [], {model: {model: "={{ $('Nowhere').item }}"}})
  await broken.ask()
  const execution = await broken.ended()
  expect(execution.data.resultData.error).toMatchObject({
    message: expect.stringMatching(/^Error in sub-node Model: ./),
    node: {name: 'Model'},
  })
  expect(statusesOf(execution, 'Model')).toEqual(['error'])

  const alone = await instance.deploy([nodes.hook(), part('Thinker', 'thinker')])
  await alone.call()
  const [{data}] = await alone.reach('error')
  expect(data.resultData.error.message).toBe('A Model sub-node must be connected and enabled')
})

test("each turn is shown beneath its root with tokens, arguments and results, and the model's key nowhere", async () => {
  const turns = inTurn(use('weather', {n: '<b>Oslo</b>'}))
  const model = await startModel(([text, ...rest], response) =>
    text === 'quote' ? void response.writeHead(401).end(`${KEY} is unknown`) : turns([text, ...rest]),
  )
  const workflow = await deployThinker(instance, 2, model, [httpTool(mock, 'weather')], {model: {model: 'tiny'}})
  await workflow.ask()
  const file = join(instance.home, 'run.html')
  const {stdout} = await instance.command(['inspect-execution', (await workflow.ended()).id, '--html', file])
  const rows = stdout.split('\n').map((line) => line.replace(/ +[·█]+ +[\d.]+ m?s +/, ' '))
  expect(rows.slice(5, 9)).toEqual([
    '✓ Thinker 1 item',
    '  ✓ Model tiny: 107 tokens (100 in, 7 out)',
    '  ✓ weather {"n":"<b>Oslo</b>"} → {"n":"<b>Oslo</b>"}',
    '  ✓ Model tiny: 107 tokens (100 in, 7 out)',
  ])
  expect(stdout).toMatch(/^Tokens +tiny: 214 tokens \(200 in, 14 out\)$/m)
  const page = readFileSync(file, 'utf8')
  expect([page.includes('tiny: 214 tokens'), page.includes('&lt;b&gt;Oslo'), page.includes('<b>')]).toEqual([
    true,
    true,
    false,
  ])
  await expect
    .poll(async () => (await call(`${instance.url}/metrics`, {method: 'GET'})).body)
    .toContain('n8n_ai_tokens_total{model="tiny",type="input"} 200')

  await workflow.ask('quote')
  await workflow.reach('error')
  const stored = JSON.stringify(await workflow.executions())
  expect(stored).toContain('is unknown')
  expect(stored + page + instance.log).not.toContain(KEY)
})

test("a model's own client obeys the proxy and the address filter", async () => {
  const model = await startModel(inTurn())
  const [proxied, guarded] = await Promise.all([
    LocalInstance.open({BATON_PACKAGES, HTTP_PROXY: model.url}),
    LocalInstance.open({BATON_PACKAGES, N8N_SSRF_PROTECTION_ENABLED: 'true'}),
  ])
  onTestFinished(() => Promise.all([proxied.remove(), guarded.remove()]))
  for (const client of ['fetch', 'http']) {
    const [through, refused] = await Promise.all([
      deployThinker(proxied, 1, mock, [], {model: {client}}),
      deployThinker(guarded, 1, model, [], {model: {client}}),
    ])
    const answers = await Promise.all([through.ask(client), refused.ask('refused')])
    expect(answers.map(({status}) => status)).toEqual([200, 500])
    expect((await refused.ended()).data.resultData.error.message).toContain('N8N_SSRF_PROTECTION_ENABLED')
  }
  expect([model.asked, mock.hits('chat/completions')]).toEqual([[['fetch'], ['http']], []])
})
