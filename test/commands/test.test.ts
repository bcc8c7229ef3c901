import {existsSync, readFileSync} from 'node:fs'
import {join} from 'node:path'
import {expect, test} from 'vitest'
import {parseStringPromise} from 'xml2js'
import {doubling, good, testOf} from '../testing/doubling.js'
import {folderWith} from '../testing/folder.js'

test('shows the node, the line and the diff of a failure, and what no case reached', async () => {
  const bad = {name: 'bad <\u001b[2J', input: {n: 11}, expect: {output: [{n: 20}]}}
  const {cwd, run} = folderWith({'a.json': doubling(), 'a.test.json': testOf(good, bad)})
  const {code, stdout} = await run(['test', '--junit', 'out/junit.xml'])

  expect(code).toBe(1)
  expect(stdout).toMatch(/from node "Set".*a\.test\.json:23\)\n[\s\S]*-\s+"n": 20\n\s+\+\s+"n": 22/)
  expect(stdout).toMatch(/3 of 4 nodes and 1 of 2 branches reached\n.*: Fail\n.*: Big \(false\)\n\n1 passed, 1 failed/)
  expect(stdout).not.toContain('\u001b')
  const {testsuites} = await parseStringPromise(readFileSync(join(cwd, 'out/junit.xml')))
  expect(testsuites.$).toMatchObject({tests: '2', failures: '1'})
  expect(testsuites.testsuite[0].testcase[1].failure[0]._).toContain('"n": 22')
  expect(existsSync(join(cwd, 'home'))).toBe(false)
  expect(JSON.parse((await run(['test', '--json', '--case', 'doubles'])).stdout)).toMatchObject({passed: 1, failed: 0})
})

test('a broken file gets its name, line and cause, and the others still run', async () => {
  const {run} = folderWith({
    'a.json': doubling(),
    'a.test.json': testOf(good),
    'b.test.json': '{\n"workflow": "a.json"\n"cases": []}',
    'c.test.json': '{\n"workflow": "a.json",\n"case": []}',
    'd.test.json': {workflow: 'gone.json', cases: [good]},
    'e.test.json': '{"workflow": "a.json", "cases": [{"expect": {"output": []},\n"expect": {}}]}',
  })
  const {code, stdout} = await run(['test'])

  expect(code).toBe(1)
  expect(stdout).toContain('b.test.json, line 3: not valid JSON (comma expected)')
  expect(stdout).toMatch(/c\.test\.json, line 3: .*Did you mean "cases"/)
  expect(stdout).toContain('d.test.json, line 2: gone.json: no such file')
  expect(stdout).toContain('e.test.json, line 2: the key "expect" is given twice')
  expect(stdout).toContain('1 passed, 4 failed')
})

test('a folder without tests does not pass', async () => {
  expect(await folderWith({'a.json': doubling()}).run(['test'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no *.test.json'),
  })
})
