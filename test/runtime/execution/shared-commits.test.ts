import {afterAll, describe, expect, onTestFinished, test, vi} from 'vitest'
import {defineNode} from '../../../src/lib/nodes/define-node.js'
import {row} from '../../../src/lib/store/sql.js'
import {deferred} from '../../../src/lib/support/async.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {nodes, startMock} from '../../helpers/instance.js'

const mock = await startMock()
afterAll(mock.close)
const {hook, set, respond, node} = nodes
const QUICK = '{paid: $json.paid}'
const SANDBOXED = '{paid: [$json.paid].map((each) => each)[0]}'
const pay = () => mock.node('pay', {paid: 'receipt-7'})

describe.each(['off', 'safe'])('with recovery %s', async (recovery) => {
  const stored = async (id: string) =>
    instance.running.core.database.read(() => row('SELECT status, state FROM baton_execution WHERE id = ?', id))
  const peek = defineNode({
    type: 'test.peek',
    versions: [1],
    run: async ({host}) => ({
      outputs: [[{json: {isSaved: (await stored(host.execution.id)).state.includes('receipt-7')}}]],
    }),
  })
  const catalogue = (usual) => ({load: async (type) => (type === peek.type ? peek : usual.load(type))})
  const instance = await LocalInstance.open({BATON_RECOVERY: recovery}, {catalogue})
  afterAll(() => instance.remove())

  /** The caller's body, and the execution's row as it was when the response left. */
  async function respondedTo(steps) {
    const workflow = await instance.deploy([hook('responseNode'), ...steps])
    const {database, messages} = instance.running.core
    const atResponse = deferred()
    const newest = () => row('SELECT status, state FROM baton_execution ORDER BY id DESC')
    const send = messages.send.bind(messages)
    const spy = vi.spyOn(messages, 'send').mockImplementation((to, message) => {
      if (message.type === 'respond-to-webhook') atResponse.resolve(database.read(newest))
      send(to, message)
    })
    onTestFinished(() => spy.mockRestore())
    const {body} = await workflow.call()
    return {body, ...(await atResponse.promise)}
  }
  const PAID = {body: {paid: 'receipt-7'}, state: expect.stringContaining('receipt-7')}

  test("the last node's response waits for the ending, unless a recovery could still give it", async () => {
    const status = recovery === 'off' ? 'success' : 'running'
    expect(await respondedTo([pay(), respond()])).toMatchObject({...PAID, status})
  })

  test.each([QUICK, SANDBOXED])('an earlier response waits for the result, and no longer, after %s', async (value) => {
    const release = mock.hold('after')
    const responded = await respondedTo([pay(), set(value), respond(), mock.node('after')])
    release()
    expect(responded).toEqual({...PAID, status: 'running'})
  })

  test.each([QUICK, SANDBOXED])('any other node starts only once the result is committed, after %s', async (value) => {
    const workflow = await instance.deploy([hook(), pay(), set(value), {...node('Peek', '', 1), type: peek.type}])
    expect((await workflow.call()).body).toEqual({isSaved: true})
  })

  test('a last node that fails to respond leaves its caller an error', async () => {
    const broken = respond({respondWith: 'json', responseBody: '{'})
    const workflow = await instance.deploy([hook('responseNode'), pay(), broken])
    expect((await workflow.call()).status).toBe(500)
  })
})
