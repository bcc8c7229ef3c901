import {type Instance, nodes} from '../test/helpers/instance.js'
import {between, set, type Workload} from './workloads.js'

const {node} = nodes
const fields = (values: Record<string, string>): object => ({
  parameters: Object.entries(values).map(([name, value]) => ({name, value})),
})
const ai = (name: string, type: string, version: number, parameters: object): ReturnType<typeof node> => ({
  ...node(name, type, version, parameters),
  type: `@n8n/n8n-nodes-langchain.${type}`,
})

/** Workloads that call the service at `url`. Each first stores the credential that it needs. */
export const CALLING_WORKLOADS = {
  /** A GET with a credential, and then a POST. */
  async calls(instance, url) {
    const key = await instance.credential('httpHeaderAuth', {name: 'x-key', value: 'benchmark'})
    const lookUp = node('Stock', 'httpRequest', 4.2, {
      url: `${url}/stock`,
      authentication: 'genericCredentialType',
      genericAuthType: 'httpHeaderAuth',
      sendQuery: true,
      queryParameters: fields({sku: '={{ $json.body.n }}'}),
    })
    const reserve = node('Reserve', 'httpRequest', 4.2, {
      method: 'POST',
      url: `${url}/reservations`,
      sendBody: true,
      bodyParameters: fields({sku: "={{ $('Hook').item.json.body.n }}", count: '={{ $json.count }}'}),
    })
    return {
      nodes: () => between({...lookUp, ...key}, reserve),
      request: (n) => ({input: {n}, answer: {reserved: `${n % 97} of ${n}`}}),
    }
  },
  /** One node of a package. */
  async hosted(instance, url) {
    const bot = await instance.credential('telegramApi', {baseUrl: url, accessToken: '1:benchmark'})
    const parameters = {
      chatId: '={{ $json.body.n }}',
      text: '=No. {{ $json.body.n }}',
      additionalFields: {appendAttribution: false},
    }
    return {
      nodes: () =>
        between(
          {...node('Telegram', 'telegram', 1.2, parameters), ...bot},
          set('Set', ['sent', 'string', '={{ $json.result.text }}']),
        ),
      request: (n) => ({input: {n}, answer: {sent: `No. ${n}`}}),
    }
  },
  /** An Agent that asks its model twice, and uses a tool in between. */
  async agent(instance, url) {
    const key = await instance.credential('openAiApi', {apiKey: 'benchmark', url: `${url}/v1`})
    const model = ai('Model', 'lmChatOpenAi', 1.2, {model: {__rl: true, mode: 'id', value: 'gpt-4o-mini'}, options: {}})
    const tool = node('stock', 'httpRequestTool', 4.2, {
      toolDescription: 'Tells how many of an article are in stock',
      url: `${url}/stock`,
      sendQuery: true,
      queryParameters: fields({sku: "={{ $fromAI('sku', 'The number of the article', 'number') }}"}),
    })
    const question = {promptType: 'define', text: '=Is article {{ $json.body.n }} in stock?', options: {}}
    return {
      nodes: () => between(ai('Agent', 'agent', 3, question)),
      subNodes: {root: 'Agent', byKind: {ai_languageModel: {...model, ...key}, ai_tool: tool}},
      request: (n) => ({input: {n}, answer: {output: `${n % 97} in stock`}}),
    }
  },
} satisfies Record<string, (instance: Instance, url: string) => Promise<Workload>>
