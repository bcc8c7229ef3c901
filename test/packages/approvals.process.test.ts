import {cpSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {afterAll, expect, test} from 'vitest'
import {Instance, nodes, outputOf, startMock} from '../helpers/instance.js'
import {click, submit} from '../nodes/questions/person.js'
import {fixture} from './installed.js'
import {deployThinker, httpTool, inTurn, startModel, thinkersFolder, use} from './thinkers.js'

const folder = thinkersFolder()
cpSync(fixture('n8n-nodes-asker'), join(folder, 'node_modules/n8n-nodes-asker'), {recursive: true})
const dependencies = {'n8n-nodes-thinker': '*', 'n8n-nodes-asker': '*'}
writeFileSync(join(folder, 'package.json'), JSON.stringify({dependencies}))
const env = {BATON_PACKAGES: folder, BATON_RECOVERY: 'always'}
const [instance, mock] = await Promise.all([Instance.start(['start'], env), startMock()])
afterAll(() => instance.remove().then(mock.close))

const asker = (label: string, parameters = {}, type = 'asker') => ({
  name: 'Ask',
  type: `n8n-nodes-asker.${type}`,
  typeVersion: 1,
  parameters: {url: `${mock.url}/${label}`, ...parameters},
})
const message = async (label: string, index = 0) => (await mock.reached(label, index + 1))[index].query
const deploy = (label: string, parameters = {}) => instance.deploy([nodes.hook('onReceived'), asker(label, parameters)])
const answerOf = async (workflow) => outputOf((await workflow.reach('success'))[0], 'Ask')[0].data

/** A root whose model wants to pay each of these amounts, with an approval between it and that tool. */
async function guardedRoot(
  label: string,
  amounts: string[],
  parameters = {},
  {version = 1, hitlParameters = {}, onError = 'stopWorkflow'} = {},
) {
  const pay = httpTool(mock, `pay-${label}`, 'POST')
  const turns = amounts.map((n) => use(pay.name, {toolParameters: {n}, hitlParameters}))
  const gate = {...asker(label, {message: '=Pay {{ $tool.parameters.n }}?', ...parameters}, 'askerHitlTool'), onError}
  const workflow = await deployThinker(instance, version, await startModel(inTurn(...turns)), [gate, pay])
  const {name, nodes: all, connections, settings} = await instance.must('GET', `/workflows/${workflow.id}`)
  connections[pay.name].ai_tool[0][0].node = gate.name
  await instance.must('PUT', `/workflows/${workflow.id}`, {name, nodes: all, connections, settings})
  await instance.must('POST', `/workflows/${workflow.id}/publish`)
  await workflow.ask()
  return {...workflow, paid: () => mock.hits(pay.name).map(({query}) => query.n)}
}

test("a hosted node's link leads to baton's page", async () => {
  const workflow = await deploy('text', {responseType: 'freeText', message: 'Any wishes?'})
  await workflow.call()
  const {yes} = await message('text')
  expect((await click(yes)).body).toContain('Any wishes?')
  await submit(yes, 'None')
  expect(await answerOf(workflow)).toMatchObject({text: 'None'})
})

test('clicks that beat their pauses are held, and count', async () => {
  const [workflow, count] = [await deploy('early'), 8]
  const release = mock.hold('early')
  await Promise.all(Array.from({length: count}, () => workflow.call()))
  const links = (await mock.reached('early', count)).map(({query}) => query.yes)
  const pages = links.slice(0, count / 2).map(click)
  await workflow.reach('running', count)
  release()
  // These come while their executions are saving and pausing.
  for (const link of links.slice(count / 2)) pages.push(Promise.resolve(await click(link)))
  for (const {body} of await Promise.all(pages)) expect(body).toContain('Thank you')
  await workflow.reach('success', count)
})

test('a root gets the result of the call that was approved, and does not run the one that was declined', async () => {
  const root = await guardedRoot('twice', ['1', '2'])
  const first = await message('twice')
  expect([first.message, root.paid()]).toEqual(['Pay 1?', []])
  await click(first.yes)
  const second = await message('twice', 1)
  expect((await click(first.yes)).body).toContain('Nothing has changed')
  await click(second.no)
  expect(outputOf(await root.ended(), 'Thinker')[0].say).toEqual([
    '[{"n":"1"}]',
    expect.stringContaining('did not approve'),
  ])
  expect(root.paid()).toEqual(['1'])
})

test('a call that nobody approves in time is declined', async () => {
  const root = await guardedRoot('late', ['1'], {options: {limitWaitTime: {values: {resumeAmount: 0}}}})
  expect(outputOf(await root.ended(), 'Thinker')[0].say).toEqual([expect.stringContaining('did not approve')])
  expect(root.paid()).toEqual([])
})

test.each([1, 2])(
  'a person is asked about the call that would run, whatever the model adds (version %d)',
  async (version) => {
    const hitlParameters = {tool: 'look', toolParameters: {n: '1'}}
    const text = {message: '={{ $tool.name }} {{ $tool.parameters.n }}'}
    await guardedRoot(`real${version}`, ['900'], text, {version, hitlParameters})
    expect((await message(`real${version}`)).message).toBe(`pay-real${version} 900`)
  },
)

test('an approval whose message cannot be sent does not pass on what the model wrote as its answer', async () => {
  const more = {hitlParameters: {approved: true}, onError: 'continueRegularOutput'}
  const root = await guardedRoot('unsent', ['1'], {url: 'no address'}, more)
  expect(outputOf(await root.ended(), 'Thinker')[0].say).toEqual([expect.stringContaining('did not approve')])
  expect(root.paid()).toEqual([])
})

test('an option by which the vendor would call back is refused by name', async () => {
  await expect(deploy('never', {chatApproval: true})).rejects.toThrow('Approve Within Chat')
})

test('links outlive a kill, whether their execution was waiting or still sending', async () => {
  const [root, sending] = await Promise.all([guardedRoot('waiting', ['1']), deploy('sending')])
  const release = mock.hold('sending')
  await sending.call()
  const links = [(await message('waiting')).yes, (await message('sending')).yes]
  await root.reach('waiting')
  await instance.halt()
  release()
  await instance.launch()
  await Promise.all(links.map(click))
  expect(await answerOf(sending)).toMatchObject({approved: true})
  expect([(await root.ended()).status, root.paid(), mock.hits('waiting').length]).toEqual(['success', ['1'], 1])
})
