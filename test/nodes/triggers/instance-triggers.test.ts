import {expect, onTestFinished, test} from 'vitest'
import {LocalInstance} from '../../helpers/in-process.js'
import {chain, nodes, outputOf, until} from '../../helpers/instance.js'

test('each publishing starts one execution, and a restart only the one for that', async () => {
  const instance = await LocalInstance.open()
  onTestFinished(() => instance.remove())
  const trigger = nodes.node('Told', 'n8nTrigger', 1, {events: ['activate', 'update', 'init']})
  const workflow = await instance.deploy([trigger, nodes.set('{version: 1}')])
  const path = `/workflows/${workflow.id}`
  await workflow.reach('success', 1)
  await instance.must('PUT', path, chain([trigger, nodes.set('{version: 2}')]))
  await workflow.reach('success', 2)
  await instance.halt('SIGTERM')
  await instance.boot()
  const all = await workflow.reach('success', 3)
  expect(all.map((execution) => [outputOf(execution, 'Told')[0].event, outputOf(execution, 'Set')[0].version])).toEqual(
    [
      ['Workflow published', 1],
      ['Workflow updated', 2],
      ['Instance started', 2],
    ],
  )
})

test('two triggers of one workflow are each told once', async () => {
  const instance = await LocalInstance.open()
  onTestFinished(() => instance.remove())
  const body = chain([nodes.node('One', 'n8nTrigger', 1, {events: ['activate', 'init']}), nodes.set('{a: 1}')])
  body.nodes.push({position: [0, 200], ...nodes.node('Two', 'n8nTrigger', 1, {events: ['activate', 'init']})})
  body.connections.Two = body.connections.One
  const {id} = await instance.must('POST', '/workflows', body)
  await instance.must('POST', `/workflows/${id}/activate`, {})
  const told = async (count: number) => {
    const {data} = await until(async () => {
      const found = await instance.must('GET', `/executions?workflowId=${id}&status=success&includeData=true`)
      return found.data.length >= count && found
    })
    return data.map((execution) => (outputOf(execution, 'One') ?? outputOf(execution, 'Two'))[0].event).sort()
  }
  await told(2)
  await instance.halt('SIGTERM')
  await instance.boot()
  expect(await told(4)).toEqual(['Instance started', 'Instance started', 'Workflow published', 'Workflow published'])
})

test('an evaluation starts at its own trigger and takes its own branch, and any other run does neither', async () => {
  const instance = await LocalInstance.open()
  onTestFinished(() => instance.remove())
  const metric = {
    operation: 'setMetrics',
    metric: 'stringSimilarity',
    expectedAnswer: 'tea!',
    actualAnswer: '={{ $json.said }}',
  }
  const body = chain([
    nodes.hook(),
    nodes.node('Check', 'evaluation', 4.8, {operation: 'checkIfEvaluating'}),
    nodes.node('Score', 'evaluation', 4.8, metric),
  ])
  body.nodes.push({position: [0, 200], ...nodes.node('Dataset', 'evaluationTrigger', 4.7)})
  body.connections.Dataset = body.connections.Hook
  const {id} = await instance.must('POST', '/workflows', body)
  async function run(mode) {
    const {executionId} = await instance.must('POST', `/workflows/${id}/run`, {
      mode,
      input: [{said: 'tea?'}],
      keep: true,
    })
    const execution = await until(async () => {
      const found = await instance.must('GET', `/executions/${executionId}?includeData=true`)
      return found.status === 'success' && found
    })
    return [Object.keys(execution.data.resultData.runData), outputOf(execution, 'Score')]
  }
  expect(await run('evaluation')).toEqual([['Dataset', 'Check', 'Score'], [{'String similarity': 0.75}]])
  expect(await run('manual')).toEqual([['Hook', 'Check'], undefined])
})
