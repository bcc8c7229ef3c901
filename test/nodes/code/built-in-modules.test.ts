import {expect, test} from 'vitest'
import {compileCode} from '../../../src/lib/sandbox/compile-code.js'
import {localStage} from '../../helpers/in-process.js'
import {nodes} from '../../helpers/instance.js'
import {inDoubtAt} from '../../helpers/stored-effects.js'

const [withHttp, withCrypto] = await Promise.all(
  ['http,crypto', 'crypto'].map((allowed) => localStage({NODE_FUNCTION_ALLOW_BUILTIN: allowed})),
)

test.each([
  ['return items', false],
  ["require('crypto'); require('node:stream/promises')", false],
  ['const require = (name) => name; require(items)', false],
  ["require('crypto'); require('http')", true],
  ['require(items[0].json.name)', true],
  ["const load = require; load('crypto')", true],
  ["this.require('http')", true],
  ['const {require: load} = globalThis', true],
  ["require('crypto'); globalThis[name]('http')", true],
])('whether %s may load any module is %s', (body, mayLoadAnyModule) => {
  expect(compileCode(body, {dialect: 'code', perItem: false})).toMatchObject({mayLoadAnyModule})
})

test('code that calls out through a module is in doubt by the time that its call arrives', async () => {
  const code = `await new Promise((done) => require('http').get('${withHttp.mock.url}/own', (answer) => done(answer.resume())))
    return items`
  expect(await inDoubtAt(withHttp, 'own', nodes.code(code))).toEqual(['unrepeatable: Code that uses a built-in module'])
})

test.each([
  ['names only a computing module', withHttp, "require('crypto')"],
  ['is allowed only computing modules', withCrypto, "require('cry' + 'pto')"],
])('code that %s is judged by its requests', async (_, stage, load) => {
  const code = `${load}; await helpers.httpRequest({url: '${stage.mock.url}/helper'}); return items`
  expect(await inDoubtAt(stage, 'helper', nodes.code(code))).toEqual([expect.stringMatching(/^repeatable: GET /)])
})
