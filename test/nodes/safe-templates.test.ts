import {readFileSync} from 'node:fs'
import {expect, test} from 'vitest'
import {assign, runNode} from '../helpers/workflows.js'

const manual = readFileSync(new URL('../../docs/safe-templates.md', import.meta.url), 'utf8')

test.for([
  ['HTML', `<a b="c">&'`, '<p>&#60;a b=&#34;c&#34;&#62;&#38;&#39;</p>'],
  ['JSON', '", "admin": "', '{"name": "\\", \\"admin\\": \\"" }'],
  ['URLs', '../a?b', 'https://api.example.com/people/..%2Fa%3Fb'],
  ['File paths', '../*', '/data/uploads/____.pdf'],
  ['Spreadsheets', '=1+1', "'=1+1"],
])("the manual's safe form for %s keeps text as text", async ([heading, text, expected]) => {
  const [, template] = new RegExp(`## ${heading}\n.*?\nSafe +([^\n]+)`, 's').exec(manual)
  const [[{value}]] = await runNode('set@3.4', assign({value: `=${template}`}), [{name: text, id: text, note: text}])
  expect(value).toBe(expected)
})
