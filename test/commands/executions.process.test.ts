import {spawn} from 'node:child_process'
import {once} from 'node:events'
import {readFileSync} from 'node:fs'
import {join} from 'node:path'
import {afterAll, describe, expect, test} from 'vitest'
import {parseStringPromise} from 'xml2js'
import {LocalInstance} from '../helpers/in-process.js'
import {API_KEY, BIN, call, chain, nodes, Process, until} from '../helpers/instance.js'
import {freePort} from '../helpers/services.js'
import {asSaved, operatorOf} from './operator.js'

const {called, set, pause, fail, sub, onError, node} = nodes
const instance = await LocalInstance.served()
afterAll(() => instance.remove())
const {ok, json, refuses, file, deployAs, start, reaches} = operatorOf(instance)
const double = await deployAs('Double it', [called(), set('{twice: 2 * $json.n}')])
const waits = await deployAs('Waits', [called(), pause(), set('{got: $json.body}')])

describe('enqueue', () => {
  test('takes input from a flag, a file or a pipe, and finds a workflow by id or name', async () => {
    const outputs = await Promise.all([
      ok(['enqueue', double, '--wait', '--input', '[{"n":1},{"n":2}]']),
      ok(['enqueue', 'Double it', '--wait', '--input', `@${file('in.json', asSaved([{n: 1}, {n: 2}]))}`]),
      ok(['enqueue', 'double IT', '--wait', '--input', '-'], {stdin: asSaved([{n: 1}, {n: 2}]), ownProcess: true}),
    ])
    for (const output of outputs) expect(JSON.parse(output)).toEqual([{twice: 2}, {twice: 4}])
  })

  test('a repeated key gives the first id, and --json the execution as the API has it', async () => {
    const id = await ok(['enqueue', double, '--key', 'k', '--input', '{"n":4}'])
    await reaches(id, 'success')
    expect(await json('enqueue', double, '--key', 'k')).toEqual(
      await instance.must('GET', `/executions/${id}?includeData=true`),
    )
  })

  test('a failed run exits 1, and under --json is still a result, even if its workflow saves nothing', async () => {
    const failing = await deployAs('Fails', [called(), fail('no stock')], {saveDataErrorExecution: 'none'})
    await refuses(['enqueue', failing, '--wait'], 1, 'Node "Fail" failed: no stock')
    const {code, stdout} = await instance.command(['enqueue', failing, '--wait', '--json'])
    expect([code, JSON.parse(stdout).status]).toEqual([1, 'error'])
  })

  test('refusals name the cause', async () => {
    await Promise.all([
      refuses(['enqueue', 'Duoble it', '--json'], 1, 'Did you mean "Double it"?'),
      refuses(
        ['enqueue', double, '--input', `@${file('bad.json', '{\n"n": 1,\n}')}`],
        2,
        'bad.json, line 3: not valid JSON',
      ),
      refuses(['enqueue', double, '--input', `@${file('latin.json', Buffer.from('{"n":"é"}', 'latin1'))}`], 2, 'UTF-8'),
      refuses(['enqueue', double, '--input', '-'], 1, 'too large', {stdin: JSON.stringify({n: 'x'.repeat(2e7)})}),
      refuses(['enqueue'], 2, 'Give the id or name'),
      refuses(['enqueue', double], 2, 'refuses the API key', {env: {BATON_API_KEY: 'wrong'}}),
      refuses(['enqueue', double, '--url', `http://127.0.0.1:${await freePort()}`], 1, 'Cannot reach'),
    ])
  })

  test('--each starts a run a line, in order, and a repeat with its key starts only the new lines', async () => {
    const lines = (count: number) => Array.from({length: count}, (_, n) => `{"n":${n}}\r\n\r\n`).join('')
    const each = ['enqueue', double, '--each', '--key', 'batch']
    const first = (await ok(each, {stdin: `\ufeff${lines(700)}`})).split('\n')
    const again = await json(...each, '--wait', '--input', `@${file('lines.jsonl', lines(3))}`)
    expect(new Set(first).size).toBe(700)
    expect(again.map(({id}) => id)).toEqual(first.slice(0, 3))
    const last = await instance.must('GET', `/executions/${first[699]}?includeData=true`)
    await reaches(last.id, 'success')
    expect(await json('inspect-execution', last.id, '--node', 'Set')).toEqual([{twice: 1398}])
  })

  test('--each starts nothing from a file with a bad line, and stops a pipe at it', async () => {
    const text = '{"n":1}\n\n{"n":2\n{"n":3}\n'
    await refuses(['enqueue', double, '--each', '--input', `@${file('broken.jsonl', text)}`], 2, 'broken.jsonl, line 3')
    expect(await instance.command(['enqueue', double, '--each', '--wait'], {stdin: text, ownProcess: true})).toEqual({
      code: 2,
      stdout: '[{"twice":2}]\n',
      stderr: expect.stringMatching(/line 3: .* 1 execution has been started/),
    })
  })
})

describe('inspect-execution, resume and stop-execution', () => {
  test('a failure shows its node, its family and the command that continues it', async () => {
    const handler = await deployAs('Handler', [onError()])
    const parent = await deployAs('Parent', [called(), sub(double), fail('no stock')], {errorWorkflow: handler})
    const id = await start(parent, {n: 1})
    await reaches(id, 'error')
    const report = await ok(['inspect-execution', id])
    expect(report).toMatch(/✓ Sub +[·█]{24} +[\d.]+ m?s +1 item\n✗ Fail/)
    expect(report).toMatch(/Error +no stock\n +at node "Fail"/)
    expect(report).toMatch(/├ \d+ success Double it \(sub-workflow\)\n +└ \d+ \w+ Handler \(error run\)/)
    expect(report).toContain(`main ${process.pid}@`)
    expect(report.split('\n').at(-1)).toMatch(`baton resume ${id} --from-checkpoint`)
    await refuses(['inspect-execution', id, '--node', 'Subb'], 1, 'Did you mean "Sub"?')
    await refuses(['inspect-execution', '987654', '--json'], 1, '987654')
  })

  test('a long loop folds into a row a node', async () => {
    const to = (name: string) => [{node: name, type: 'main', index: 0}]
    const {id: workflowId} = await instance.must('POST', '/workflows', {
      name: 'Loop',
      nodes: [node('Start', 'manualTrigger', 1), node('Loop', 'splitInBatches', 3), node('Body', 'noOp', 1)],
      connections: {Start: {main: [to('Loop')]}, Loop: {main: [[], to('Body')]}, Body: {main: [to('Loop')]}},
      settings: {executionOrder: 'v1'},
    })
    const id = await start(workflowId, Array(50).fill({}))
    await reaches(id, 'success')
    const report = await ok(['inspect-execution', id])
    expect(report).toMatch(/Body ×50 .* 50 items/)
    expect(report.split('\n').length).toBeLessThan(12)
  })

  test('--follow lasts through a wait, which resume ends once', async () => {
    const id = await start(waits)
    const follower = new Process(
      [process.execPath, BIN, 'inspect-execution', id, '--follow'],
      instance.env,
      instance.home,
    )
    await until(() => follower.log.includes('Pause: waiting'))
    expect(JSON.parse(await ok(['resume', id, '--input', '{"b":2}', '--wait']))).toEqual([{got: {b: 2}}])
    expect(await follower.exited).toBe(0)
    expect(follower.log).toContain(`Execution ${id}  success`)
    await refuses(['resume', id], 1, `Execution ${id} is not waiting`)
  })

  test('a short Wait, through which an execution stays running, shows when it ends', async () => {
    const id = await start(await deployAs('Naps', [called(), nodes.sleep(60)]))
    await until(async () => (await instance.must('GET', `/executions/${id}/surroundings`)).sleepsUntil)
    expect(await ok(['inspect-execution', id])).toMatch(/running[\s\S]*Waits +at node "Sleep", until /)
  })

  test('the URL that a wait shows resumes it', async () => {
    const id = await start(await deployAs('Suffix', [called(), pause({options: {webhookSuffix: 'yes'}})]))
    await reaches(id, 'waiting')
    const [url] = /http:\S+/.exec(await ok(['inspect-execution', id])) ?? []
    expect((await call(url, {json: {}})).status).toBe(200)
    await reaches(id, 'success')
  })

  test('stop-execution takes ids, none of them if one is unknown, or a whole backlog', async () => {
    const backlog = await deployAs('Backlog', [called(), pause()])
    const [one, two, ended] = [await start(backlog), await start(backlog), await start(double)]
    await reaches(ended, 'success')
    await refuses(['stop-execution', two, '987654'], 1, '987654')
    expect(await ok(['stop-execution', one, ended])).toBe(`Stopped ${one}.\n${ended} had already ended (success).`)
    expect(await json('stop-execution', '--workflow', 'Backlog')).toEqual({stopped: 1})
    expect(await ok(['list', 'executions', '--workflow', backlog, '--status', 'canceled,error', '--onlyId'])).toBe(
      `${two}\n${one}`,
    )
  })

  test("control characters in a workflow's data are printed as escapes", async () => {
    const odd = '\x1b[31m\x07\x9b\u202e'
    const id = await start(await deployAs(`Odd ${odd}`, [called(), {...set('$json'), name: `Set ${odd}`}, fail(odd)]), {
      odd,
    })
    await reaches(id, 'error')
    const commands = [
      ['inspect-execution', id],
      ['inspect-execution', id, '--state'],
      ['list:workflow'],
      ['list:executions', '--status', 'error'],
    ]
    const outputs = await Promise.all(commands.map((args) => ok(args)))
    for (const output of outputs) {
      expect(output).toContain('\\u009b')
      expect(output).not.toMatch(/[^\P{Cc}\n]|\u202e/u)
    }
    expect(JSON.parse(outputs[1]).resultData.error.message).toBe(odd)
  })
})

describe('the instance', () => {
  test('evaluate says where an output differs, and writes JUnit', async () => {
    const checked = await deployAs('Checked', [
      called(),
      nodes.code('if ($json.n < 0) throw new Error("negative"); return [{json: {a: 1, n: $json.n}}]'),
    ])
    const cases = [
      {name: 'right', input: {n: 1}, expected: {n: 1, a: 1}},
      {name: 'wrong <&\x01>', input: {n: 2}, expected: [{a: 1, n: 3}]},
      {input: {n: -1}, expected: []},
    ]
    const lines = file('cases.jsonl', cases.map((each) => JSON.stringify(each)).join('\r\n\r\n'))
    const {code, stdout} = await instance.command(['evaluate', checked, '--cases', lines, '--junit', 'out/junit.xml'])
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(/output\[0]\.n: expected 3, got 2[\s\S]*1 passed, 2 failed/),
    ])
    const [suite] = (await parseStringPromise(readFileSync(join(instance.home, 'out/junit.xml')))).testsuites.testsuite
    expect(suite.$).toMatchObject({name: 'Checked', tests: '3', failures: '1', errors: '1'})
    expect(suite.testcase.map(({$}) => $.name)).toEqual(['right', 'wrong <&\\u0001>', 'Case 3'])
    expect(suite.testcase[2].error[0].$.message).toContain('negative')

    const passing = await json('evaluate', checked, '--cases', file('one.json', asSaved(cases[0])))
    expect((await instance.must('GET', `/executions/${passing.cases[0].executionId}`)).mode).toBe('evaluation')
    await refuses(['evaluate', checked, '--cases', file('half.json', [cases[0], {input: {}}])], 2, 'half.json, case 2')
    await refuses(['evaluate', checked, '--cases', file('mocked.json', {...cases[0], mocks: {}})], 2, 'the key "mocks"')

    const pinned = await instance.must('POST', '/workflows', {
      ...chain([nodes.called()]),
      pinData: {Called: [{json: {}}]},
    })
    const echo = file('echo.json', {input: {n: 1}, expected: {n: 1}})
    expect(await instance.command(['evaluate', pinned.id, '--cases', echo])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('pinned to Called is not used'),
    })
  })

  test('publish and unpublish have taken effect when they return', async () => {
    const workflow = await instance.create([nodes.hook()])
    await ok(['publish:workflow', '--id', workflow.id])
    expect((await workflow.call()).status).toBe(200)
    await ok(['unpublish', 'workflow', '--id', workflow.id])
    expect((await workflow.call()).status).toBe(404)
  })

  test('smoke --url checks an instance from another data folder', async () => {
    const env = {BATON_HOME: join(instance.home, 'elsewhere'), BATON_API_KEY: API_KEY}
    expect(await ok(['smoke', '--url', instance.url], {env})).toContain('5 passed, 0 failed')
  })

  test('a reader that leaves ends status --watch quietly', async () => {
    const child = spawn(process.execPath, [BIN, 'status', '--watch', '--json'], {env: instance.env})
    const complaints = child.stderr.toArray()
    const [line] = await once(child.stdout, 'data')
    child.stdout.destroy()
    expect(JSON.parse(line)).toMatchObject({mode: 'regular', processes: [{role: 'main', leader: true}]})
    expect([(await once(child, 'exit'))[0], `${await complaints}`]).toEqual([0, ''])
  })
})
