import {afterAll, expect, test} from 'vitest'
import {connect, serveTools, use} from '../support/clients.js'
import {LocalInstance} from '../support/in-process.js'
import {acme, packagesFolder} from './installed.js'

const instance = await LocalInstance.open({BATON_PACKAGES: packagesFolder()})
afterAll(() => instance.remove())

const says = acme('acmeTool', {text: "={{ $fromAI('word', 'What to say') }}"}, {name: 'Say it'})

test('a hosted node is listed and called as an MCP tool', async () => {
  const server = await serveTools(instance, [says])
  const client = await connect(server.url)
  expect((await client.listTools()).tools).toMatchObject([
    {
      name: 'Say_it',
      description: 'Does things at Acme',
      inputSchema: {properties: {word: {type: 'string', description: 'What to say'}}, required: ['word']},
    },
  ])
  expect(JSON.parse(await use(client, 'Say_it', {word: '={{ 1 + 1 }}'}))).toMatchObject([
    {text: '={{ 1 + 1 }}', limit: 50},
  ])
  const [{mode, data}] = await server.reach('success')
  expect([mode, Object.keys(data.resultData.runData['Say it'][0].data)]).toEqual(['webhook', ['ai_tool']])
})

test('a tool that takes its host down gives an error result, and the session goes on', async () => {
  const server = await serveTools(instance, [says, acme('acmeTool', {operation: 'crash'})])
  const client = await connect(server.url)
  expect(await use(client, 'Acme')).toMatch(/^Error: .*host/)
  await server.reach('error')
  expect(await use(client, 'Say_it', {word: 'again'})).toContain('"text":"again"')
})
