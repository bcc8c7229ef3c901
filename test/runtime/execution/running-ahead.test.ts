import {setImmediate as nextTurn} from 'node:timers/promises'
import {afterAll, expect, onTestFinished, test, vi} from 'vitest'
import {defineNode} from '../../../src/lib/nodes/define-node.js'
import {row} from '../../../src/lib/store/sql.js'
import {deferred} from '../../../src/lib/support/async.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {nodes} from '../../helpers/instance.js'

/** What each node of the test's type does, by its name. */
const scripts = new Map()
const scripted = defineNode({
  type: 'test.scripted',
  versions: [1],
  isBrief: true,
  run: async (context) => ({
    outputs: [[(await scripts.get(context.node.name)(context)) ?? {}].flat().map((json) => ({json}))],
  }),
})
const catalogue = (usual) => ({load: async (type) => (type === scripted.type ? scripted : usual.load(type))})
const instance = await LocalInstance.open({}, {catalogue})
afterAll(() => instance.remove())

function brief(name: string, script) {
  scripts.set(name, script)
  return {...nodes.node(name, '', 1), type: scripted.type}
}

const callOut = ({effects}, work = () => {}) =>
  effects.perform(0, {label: 'Paying', isRepeatable: false}, async () => work() ?? null)

/** Holds the next write back until `gate` resolves, or fails it if that rejects. Resolves once it has been asked for. */
function holdNextWrite(gate: Promise<unknown>): Promise<unknown> {
  const {database} = instance.running.core
  const [write, asked] = [database.writePatiently.bind(database), deferred()]
  const spy = vi.spyOn(database, 'writePatiently').mockImplementationOnce((make) => {
    asked.resolve()
    return gate.then(() => write(make))
  })
  onTestFinished(() => spy.mockRestore())
  return asked.promise
}

test('a node sees the static data of an earlier one whose commit is still under way', async () => {
  const gate = deferred()
  let held: Promise<unknown>
  const workflow = await instance.deploy([
    nodes.hook(),
    brief('Write', async (context) => {
      Object.assign(await context.host.staticData(), {global: {cursor: 7}})
      await callOut(context)
      held = holdNextWrite(gate.promise)
    }),
    brief('Slow', () => held),
    brief('Read', async ({host}) => {
      void nextTurn().then(gate.resolve)
      return (await host.staticData()).global
    }),
  ])
  expect((await workflow.call()).body).toEqual({cursor: 7})
})

test('a save that fails while another is queued behind it fails only its execution', async () => {
  const gate = deferred()
  const workflow = await instance.deploy([
    nodes.hook(),
    brief('Pay', async (context) => {
      await callOut(context)
      await holdNextWrite(gate.promise)
    }),
    brief('Slow', () => nextTurn()),
    brief('Last', () => void nextTurn().then(() => gate.reject(new Error('The row is too large')))),
  ])
  const onUnhandled = vi.fn()
  process.on('unhandledRejection', onUnhandled)
  onTestFinished(() => void process.off('unhandledRejection', onUnhandled))
  expect((await workflow.call()).status).toBe(500)
  expect(onUnhandled).not.toHaveBeenCalled()
})

test('a finished call is not repeated by a retry when a later node puts out what cannot be saved', async () => {
  const pay = vi.fn()
  const spoil = vi.fn().mockReturnValueOnce({total: 1n})
  const workflow = await instance.deploy([
    nodes.hook(),
    brief('Pay', (each) => callOut(each, pay)),
    brief('Spoil', spoil),
  ])
  expect((await workflow.call()).status).toBe(500)
  const [{id}] = await workflow.reach('error')
  await instance.must('POST', `/executions/${id}/retry`, {})
  await workflow.reach('success')
  expect(pay).toHaveBeenCalledOnce()
})

test('a brief node with many items starts only once the call before it is committed', async () => {
  const stateOf = (id: string) => row('SELECT state FROM baton_execution WHERE id = ?', id)
  const workflow = await instance.deploy([
    nodes.hook(),
    brief('Fetch', (context) => callOut(context).then(() => Array(101).fill({note: 'fetched'}))),
    brief('Look', ({host}) => instance.running.core.database.read(() => stateOf(host.execution.id))),
  ])
  expect((await workflow.call()).body.state).toContain('"lastNodeExecuted":"Fetch"')
})
