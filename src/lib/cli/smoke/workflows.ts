import type {JsonObject} from '../../support/json.js'

const node = (name: string, type: string, typeVersion: number, parameters: JsonObject): JsonObject => ({
  name,
  type: `n8n-nodes-base.${type}`,
  typeVersion,
  parameters,
})
const webhook = (path: string, responseMode: string): JsonObject =>
  node('Call', 'webhook', 2.1, {httpMethod: 'POST', path, responseMode})
const code = (jsCode: string): JsonObject => node('Code', 'code', 2, {jsCode})

/** A workflow in which each node feeds the next. */
function chain(id: string, ...nodes: JsonObject[]): JsonObject {
  const links = nodes.slice(1).map(({name}, at) => [nodes[at]?.name, {main: [[{node: name, type: 'main', index: 0}]]}])
  return {id, name: id, nodes, connections: Object.fromEntries(links), settings: {executionOrder: 'v1'}}
}

export const SMOKE_WORKFLOWS: readonly JsonObject[] = [
  chain('double', webhook('double', 'lastNode'), code('return [{json: {twice: 2 * $json.body.number}}]')),
  chain(
    'relay',
    webhook('relay', 'responseNode'),
    node('Respond', 'respondToWebhook', 1.5, {
      respondWith: 'text',
      responseBody: '={{ $json.body.word }}',
      options: {responseCode: 201},
    }),
  ),
  chain('slow', webhook('slow', 'lastNode'), code('await new Promise((done) => setTimeout(done, 120000)); return []')),
  chain(
    'recover',
    webhook('recover', 'lastNode'),
    node('Fetch', 'httpRequest', 4.2, {url: '={{ $json.body.url }}'}),
    node('Answer', 'set', 3.4, {mode: 'raw', jsonOutput: '={{ {id: $execution.id} }}'}),
  ),
  chain('wait', webhook('wait', 'onReceived'), node('Wait', 'wait', 1.1, {resume: 'webhook', httpMethod: 'POST'})),
  chain('hog', webhook('hog', 'onReceived'), code('const kept = []; for (;;) kept.push(new Array(1e6).fill(0.5))')),
]
