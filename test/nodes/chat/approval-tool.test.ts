import {afterAll, expect, test} from 'vitest'
import {defineNode} from '../../../src/lib/nodes/define-node.js'
import {ai, chatTrigger} from '../../helpers/clients.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, chain, outputOf} from '../../helpers/instance.js'
import {messageOf, openSocket, press, RESPONSE_NODES, TWO_BUTTONS} from './sockets.js'

/** Asks the node beneath it for approval as an Agent does, and puts out the answer. */
const root = defineNode({
  type: 'test.root',
  versions: [1],
  async run({subNodes}) {
    const given = {tool: 'pay', toolParameters: {amount: 4}}
    const toolCall = {arguments: given, itemIndex: 0, style: 'action'} as const
    const result = await subNodes.run({node: 'Gate', kind: 'ai_tool', items: [{json: given}], toolCall})
    const {isApproval} = subNodes.find('Gate').type.tool
    return {outputs: [[{json: {isApproval, answers: result.items?.map(({json}) => json)}}]]}
  },
})
const catalogue = (native) => ({load: async (type: string) => (type === root.type ? root : native.load(type))})
const instance = await LocalInstance.open({}, {catalogue})
afterAll(() => instance.remove())

async function askForApproval(parameters: object) {
  const trigger = chatTrigger(RESPONSE_NODES)
  const body = chain([trigger, {name: 'Root', type: root.type, typeVersion: 1, parameters: {}}])
  body.nodes.push({position: [0, 200], ...ai('Gate', 'chatHitlTool', 1.3, parameters)})
  body.connections.Gate = {ai_tool: [[{node: 'Root', type: 'ai_tool', index: 0}]]}
  const workflow = await instance.create([trigger])
  await instance.must('PUT', `/workflows/${workflow.id}`, body)
  await instance.must('POST', `/workflows/${workflow.id}/publish`)
  const started = await call(`${instance.url}/webhook/${trigger.webhookId}/chat`, {json: messageOf('hi')})
  return {...workflow, frame: await (await openSocket(instance.url, started.body)).hears(1)}
}

test.each([
  ['Yes', true],
  ['No', false],
])("the visitor is shown a tool's call, and its root is told of %s", async (label, approved) => {
  const {frame, reach} = await askForApproval(TWO_BUTTONS)
  expect(JSON.parse(frame).text).toBe('The agent wants to use pay with {"amount":4}.')
  await press(frame, label)
  expect(outputOf((await reach('success'))[0], 'Root')).toMatchObject([
    {isApproval: true, answers: [{data: {approved}}]},
  ])
})

test("a call that nobody approves in time gets no answer, and not the model's own words", async () => {
  const {executions} = await askForApproval({options: {limitWaitTime: {values: {resumeAmount: 1}}}})
  const execution = await instance.passTimeUntil(async () => (await executions('success'))[0], 3_600_000)
  expect(outputOf(execution, 'Root')).toEqual([{isApproval: true, answers: []}])
})
