import {appendFileSync} from 'node:fs'
import {join} from 'node:path'
import {afterAll, expect, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {startMock} from '../helpers/instance.js'
import {deployThinker, startModel, thinkersFolder} from './thinkers.js'

const mock = await startMock()
const BATON_PACKAGES = thinkersFolder()
// The host's timers run a thousand times as fast, and it tells the mock when ten of its minutes have passed. It counts
// them in half seconds, as Node's own HTTP client does.
appendFileSync(
  join(BATON_PACKAGES, 'node_modules/n8n-nodes-thinker/Model.node.js'),
  `const usual = setTimeout
  globalThis.setTimeout = (work, ms, ...rest) => usual(work, ms / 1000, ...rest)
  const {supplyData} = exports.Model.prototype
  exports.Model.prototype.supplyData = function (itemIndex) {
    const tell = () => this.helpers.httpRequest({url: '${mock.url}/later-' + this.getNodeParameter('client', 0), timeout: 1e8})
    const tick = (left) => (left > 0 ? setTimeout(tick, 500, left - 1) : tell())
    tick(1200)
    return supplyData.call(this, itemIndex)
  }`,
)
const instance = await LocalInstance.open({BATON_PACKAGES})
afterAll(() => instance.remove().then(mock.close))

test.each([
  ['fetch', 'begins', () => {}],
  ['http', 'ends', (response) => response.writeHead(200).write(' ')],
])('a model that is asked with %s may be silent for ten minutes before its answer %s', async (client, _, begin) => {
  const model = await startModel(async (_messages, response) => {
    begin(response)
    await mock.reached(`later-${client}`)
    response.end('{"say": "At last"}')
  })
  const workflow = await deployThinker(instance, 1, model, [], {model: {client}})
  expect((await workflow.ask()).body).toEqual([{say: 'At last'}])
})
