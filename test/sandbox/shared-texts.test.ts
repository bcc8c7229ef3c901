import {expect, test} from 'vitest'
import {assign, createHost, execute, itemsOf, node, workflow} from '../helpers/workflows.js'

const html = '<p>Dear customer</p>'.repeat(500)
/** `odd` looks like a reference to a shared text. */
const rows = Array.from({length: 100}, (_, n) => ({n, odd: '\u00000'}))

/** Runs a node on items that share one object with a long text, and counts what crosses to the sandbox and back. */
async function run(type: string, parameters: object) {
  const {sandbox} = createHost()
  let bytes = 0
  const counting = async (request) => {
    const answer = await sandbox.run(request)
    bytes += request.input.length + JSON.stringify(answer).length
    return answer
  }
  const mail = {html}
  const result = await execute(workflow([node('Node', type, parameters)], ['Start > Node']), {
    items: itemsOf(...rows.map((row) => ({...row, mail}))),
    host: {sandbox: {run: counting}},
  })
  expect(result.error).toBeUndefined()
  expect(bytes).toBeLessThan(5 * html.length)
  return result.json('Node')
}

test.each([
  {jsCode: 'items[1].json.mail.html = "changed"; return items'},
  {jsCode: 'await 0; const all = $input.all(); all[1].json.mail.html = "changed"; return all'},
  {jsCode: 'if ($json.n === 1) $json.mail.html = "changed"; return $input.item', mode: 'runOnceForEachItem'},
  {jsCode: 'const all = $("Start").all(); all[1].json.mail.html = "changed"; return all'},
])('a shared text crosses once each way, and a change to one item stays there: $jsCode', async (parameters) => {
  const expected = rows.map((row) => ({...row, mail: {html: row.n === 1 ? 'changed' : html}}))
  expect(await run('code@2', parameters)).toEqual(expected)
})

test('so it does for expressions', async () => {
  const fields = {
    html: '={{ [$json.mail.html].sort()[0] }}',
    both: ['array', "={{ [$('Start').item.json.mail.html, $json.odd].sort() }}"],
  }
  expect(await run('set@3.4', assign(fields))).toEqual(rows.map(({odd}) => ({html, both: [odd, html]})))
})
