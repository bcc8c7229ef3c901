import {expect, test} from 'vitest'
import {createCatalogue} from '../../src/lib/nodes/catalogue.js'
import {checkWorkflow} from '../../src/lib/workflow/check.js'
import {catalogue, node, type TestNode, workflow} from '../helpers/workflows.js'

const check = (nodes: TestNode[], links: string[] = []) => checkWorkflow(workflow(nodes, links), catalogue)

test.each([
  ['unknown_type', [node('A', 'teleport')], [], 'n8n-nodes-base.teleport'],
  ['unknown_version', [node('A', 'set@9')], [], 'version 9'],
  ['unsupported_option', [node('A', 'evaluation@4.8', {operation: 'setMetrics'})], [], 'a model judges'],
  ['duplicate_name', [node('A', 'noOp'), node('A', 'noOp')], [], '"A"'],
  ['missing_node', [node('A', 'noOp')], ['A > Gone'], 'no node "Gone"'],
  ['missing_node', [node('A', 'noOp')], ['Gone > A'], 'no node "Gone"'],
])('%s is a problem of the node', async (code, nodes, links, words) => {
  expect(await check(nodes, links)).toEqual([{node: 'A', code, message: expect.stringContaining(words)}])
})

test('disabled nodes and sticky notes are no problem', async () => {
  const notes = [node('Note', 'stickyNote'), node('Note', 'stickyNote')]
  expect(await check([node('Off', 'teleport', {}, {disabled: true}), ...notes])).toEqual([])
})

test.each([
  {excluded: ['n8n-nodes-base.noOp'], included: []},
  {excluded: [], included: ['n8n-nodes-base.manualTrigger']},
])('a type that the settings %j rule out is not available', async (settings) => {
  const problems = await checkWorkflow(workflow([node('A', 'noOp')], []), createCatalogue(settings))
  expect(problems).toMatchObject([{node: 'A', code: 'unknown_type'}])
})
