import {mkdtempSync, rmSync, writeFileSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {afterAll, describe, expect, test} from 'vitest'
import {readCases} from '../../src/lib/cli/evaluation/cases.js'
import {openLines} from '../../src/lib/cli/terminal/input-lines.js'
import {readJsonFile} from '../../src/lib/support/json-file.js'

const folder = mkdtempSync(join(tmpdir(), 'baton-lines-'))
afterAll(() => rmSync(folder, {recursive: true}))

describe.each([
  ['LF', '\n'],
  ['CRLF', '\r\n'],
  ['CR', '\r'],
])('a file whose lines end in %s', (name, end) => {
  function saved(...lines: string[]) {
    const path = join(folder, name)
    writeFileSync(path, lines.join(end) + end)
    return path
  }

  test('gives --each its lines with their numbers, wherever a read ends', async () => {
    // The first line end starts on the last byte of a 64 KiB read.
    const {total, groups} = await openLines(`@${saved('{"n":1}'.padEnd(2 ** 16 - 1), '', '{"n":2}')}`)
    const lines = []
    for await (const group of groups) lines.push(...group)
    expect(total).toBe(2)
    expect(lines).toEqual([
      {number: 1, items: [{n: 1}]},
      {number: 3, items: [{n: 2}]},
    ])
  })

  test('holds a case a line, and a line separator in a string ends none', async () => {
    const cases = ['a\u2028b', 'c'].map((name) => ({name, input: [{n: 1}], expected: []}))
    expect(await readCases(saved(...cases.map((each) => JSON.stringify(each))))).toEqual(cases)
  })

  test('is refused with the line of its fault', async () => {
    await expect(readJsonFile(saved('{', '"a": 1,', '"b" 2', '}'))).rejects.toThrow(`${name}, line 3`)
  })
})
