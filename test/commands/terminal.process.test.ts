import {mkdirSync, symlinkSync} from 'node:fs'
import {dirname, join} from 'node:path'
import {pathToFileURL} from 'node:url'
import {afterAll, expect, onTestFinished, test} from 'vitest'
import {insertable, splitLine} from '../../src/lib/cli/completion/line.js'
import {LocalInstance} from '../helpers/in-process.js'
import {BIN, nodes} from '../helpers/instance.js'
import {describeWith, startChromium} from '../helpers/services.js'
import {onTerminal, openTerminal} from '../helpers/terminal.js'
import {operatorOf} from './operator.js'

const {called, set, pause, node} = nodes
const instance = await LocalInstance.served()
afterAll(() => instance.remove())
const {ok, file, deployAs, start, reaches} = operatorOf(instance)
const waits = await deployAs('Waits', [called(), pause()])
await deployAs("Ada's $(report): daily", [called(), set('{who: "Ada"}')])

test('a missing workflow opens a picker that typing narrows', async () => {
  const terminal = onTerminal(instance, ['enqueue', '--wait'])
  await terminal.shows('Waits')
  terminal.type('ada')
  await terminal.shows(/Which workflow\? ada\n.*Ada's/)
  terminal.type('\r')
  expect(await terminal.exited).toBe(0)
  expect(terminal.text).toContain('"who": "Ada"')
})

test('a destructive step asks first, and no is the default', async () => {
  const id = await start(waits)
  await reaches(id, 'waiting')
  for (const [answer, code, status] of [
    ['\r', 1, 'waiting'],
    ['y\r', 0, 'canceled'],
  ] as const) {
    const terminal = onTerminal(instance, ['stop-execution'])
    await terminal.shows(new RegExp(`${id} +waiting +Waits`))
    terminal.type('\r')
    await terminal.shows(`Stop execution ${id}?`)
    terminal.type(answer)
    expect(await terminal.exited).toBe(code)
    await reaches(id, status)
  }
})

test('a watched list shows failures as they come, and filters narrow a picker to them', async () => {
  const fails = await deployAs('Fails', [called(), nodes.fail('No stock')])
  const watched = onTerminal(instance, ['list:executions', '--unresolved', '--watch'])
  await watched.shows('There are no such executions.')
  const [, newest] = [await start(fails), await start(fails)]
  await watched.shows(/2 executions\.\nID .*\n.*Fails .*Fail: No stock/)
  watched.type('\x03')
  expect(await watched.exited).toBe(0)

  const picker = onTerminal(instance, ['inspect-execution', '--search', 'no stock'])
  await picker.shows(new RegExp(`${newest} +error +Fails .*Fail: No stock`))
  expect(picker.text).not.toContain('Waits')
  picker.type('\r')
  expect(await picker.exited).toBe(0)
})

test('--follow redraws in colour until Ctrl-C, and NO_COLOR is honoured', async () => {
  const id = await start(waits)
  const follow = ['inspect-execution', id, '--follow']
  const terminals = [onTerminal(instance, follow), onTerminal(instance, follow, {NO_COLOR: '1'})]
  for (const terminal of terminals) {
    await terminal.shows(/for a call[\s\S]*for a call/)
    terminal.type('\x03')
    expect(await terminal.exited).toBe(0)
  }
  expect(terminals.map(({raw}) => raw.includes('\x1b[33mwaiting'))).toEqual([true, false])
})

test('--each shows its progress', async () => {
  const terminal = onTerminal(instance, [
    'enqueue',
    "Ada's $(report): daily",
    '--each',
    '--input',
    `@${file('in.jsonl', '{}\n{}\n')}`,
  ])
  expect(await terminal.exited).toBe(0)
  expect(terminal.text).toMatch(/█+ 2 executions of 2 lines/)
})

for (const [shell, ...args] of [
  ['bash', '--norc'],
  ['zsh', '-f'],
]) {
  describeWith(shell, `completion in ${shell}`, () => {
    test('completes commands, flags and names, which stay text', async () => {
      const folder = join(instance.home, shell)
      mkdirSync(folder)
      symlinkSync(BIN, join(folder, 'baton'))
      file(`${shell}/script`, await ok(['autocomplete', shell]))
      const terminal = openTerminal(instance, shell, args, {
        PATH: `${folder}:${dirname(process.execPath)}:${process.env.PATH}`,
      })
      terminal.type(`. ${shell}/script; echo $((6 * 7))-ready\r`)
      await terminal.shows('42-ready')
      terminal.type('baton enqueue Ada\t--wa\t\r')
      await terminal.shows('"who": "Ada"')
      terminal.type('baton list:w\t--onlyId\r')
      await terminal.shows(waits)
    })
  })
}

test('completion offers ids, and quotes for bash what the open quotation needs', async () => {
  const id = await start(waits)
  expect((await ok(['complete', 'bash', '--', 'baton resume '])).split('\n')[0]).toBe(id)
  expect(await ok(['complete', 'bash', '--', 'baton chat --session '])).toBe('')
  expect(splitLine(`baton enqueue "a b" c\\ d 'e f`)).toEqual({
    words: ['enqueue', 'a b', 'c d'],
    current: 'e f',
    openQuote: "'",
  })
  expect(insertable('a "$b"', splitLine('baton enqueue "a'), 'bash')).toBe('a \\"\\$b\\"')
  expect(insertable('--workflow=a b', splitLine('baton x --workflow=a'), 'bash')).toBe('a\\ b')
})

describeWith('chromium', 'inspect-execution --html', () => {
  test("draws the path taken, shows a node's items on a click, and keeps data as text", async () => {
    const markup = '</pre><img src=x onerror="document.title=1"><script>document.title=1</script>'
    const to = (name: string) => [{node: name, type: 'main', index: 0}]
    const {id: workflowId} = await instance.must('POST', '/workflows', {
      name: markup,
      nodes: [
        node('Start', 'manualTrigger', 1),
        node('Route', 'switch', 3.2, {mode: 'expression', numberOutputs: 2, output: 1}),
        set('{}', 'Left'),
        set('{last: true}', markup),
      ],
      connections: {Start: {main: [to('Route')]}, Route: {main: [to('Left'), to(markup)]}},
      settings: {executionOrder: 'v1'},
    })
    const id = await start(workflowId, {markup})
    await reaches(id, 'success')
    await ok(['inspect-execution', id, '--html', 'run.html'])

    const browser = await startChromium()
    onTestFinished(() => browser.close())
    const page = await browser.newPage()
    const requests: string[] = []
    page.on('request', (request) => requests.push(request.url()))
    await page.goto(pathToFileURL(join(instance.home, 'run.html')).href)
    const count = (selector: string) => page.locator(selector).count()
    expect(
      await Promise.all(['.edge', '.edge.taken', '.node.success', '.node.idle', 'img, script'].map(count)),
    ).toEqual([3, 2, 3, 1, 0])
    const shown = async () => JSON.parse(await page.locator('pre:visible').innerText())
    expect(await shown()).toEqual({last: true})
    await page.locator('.node', {hasText: 'Start'}).click()
    expect(await shown()).toEqual({markup})
    expect([await page.title(), requests.length]).toEqual([`Execution ${id}: ${markup}`, 1])
  })
})
