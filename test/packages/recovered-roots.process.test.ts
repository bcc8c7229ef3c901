import {afterAll, expect, test} from 'vitest'
import {Instance, outputOf, startMock} from '../helpers/instance.js'
import {deployThinker, httpTool, inTurn, part, startModel, thinkersFolder, use} from './thinkers.js'

const env = {BATON_PACKAGES: thinkersFolder(), BATON_RECOVERY: 'safe'}
const [instance, mock] = await Promise.all([Instance.start(['start'], env), startMock()])
afterAll(() => instance.remove().then(mock.close))

const sender = (name, method) => part(name, 'sender', {url: `${mock.url}/${name}`, method})

test('a root that is killed pays for no answer twice and repeats no finished tool, or else is not recovered', async () => {
  // The time in the prompt makes each request differ from the one that was answered.
  const thinker = {text: '={{ $json.text }} {{ $now }}'}
  const deploy = async (label, version, tool, method, texts) => {
    const [pay, look] = [`pay-${label}`, `look-${label}`]
    const model = await startModel((messages) => {
      const [n] = messages[0].split(' ')
      return inTurn(use(pay, {n}), use(look, {n}))(messages)
    })
    const workflow = await deployThinker(instance, version, model, [tool(pay, 'POST'), tool(look, method)], {thinker})
    const release = mock.hold(look)
    workflow.ask(...texts).catch(() => {})
    await mock.reached(look, texts.length)
    async function outcome() {
      const execution = await workflow.ended()
      const {status, data} = execution
      const said = outputOf(execution, 'Thinker')?.map(({say}) =>
        say
          .join()
          .match(/tea|rye/g)
          .join(),
      )
      const [paid, asked, noted] = [mock.hits(pay).length, model.asked.length, data.resultData.runData.Model.length]
      return {status, said, paid, asked, noted}
    }
    return {release, outcome}
  }
  const byEngine = (name, method) => httpTool(mock, name, method)
  const roots = await Promise.all([
    deploy('actions', 2, byEngine, 'GET', ['tea']),
    deploy('functions', 1, byEngine, 'GET', ['tea']),
    deploy('supplied', 1, sender, 'GET', ['tea', 'rye']),
    deploy('doubt', 1, sender, 'POST', ['tea']),
  ])
  await instance.halt()
  for (const {release} of roots) release()
  await instance.launch()
  expect(await Promise.all(roots.map(({outcome}) => outcome()))).toEqual([
    {status: 'success', said: ['tea,tea'], paid: 1, asked: 3, noted: 3},
    {status: 'success', said: ['tea,tea'], paid: 1, asked: 3, noted: 3},
    {status: 'success', said: ['tea,tea', 'rye,rye'], paid: 2, asked: 6, noted: 6},
    {status: 'crashed', said: undefined, paid: 1, asked: 2, noted: 2},
  ])
  expect(mock.hits('look-doubt')).toHaveLength(1)
})
