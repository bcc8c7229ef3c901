import {createRequire} from 'node:module'
import {join, resolve} from 'node:path'
import {CONNECTIONS} from './load.js'

/** Conversations a second when the packages' own LangChain has the turns of `agent`, with no workflow around them. */
export async function langChainAlone(packages: string, url: string, seconds: number): Promise<number> {
  const load = createRequire(join(resolve(packages), 'package.json'))
  const [{ChatOpenAI}, {tool}, {z}] = [load('@langchain/openai'), load('@langchain/core/tools'), load('zod')]
  const {AgentExecutor, createToolCallingAgent} = load('@langchain/classic/agents')
  const prompt = load('@langchain/core/prompts').ChatPromptTemplate.fromMessages([
    ['human', '{input}'],
    ['placeholder', '{agent_scratchpad}'],
  ])
  const llm = new ChatOpenAI({model: 'gpt-4o-mini', apiKey: 'benchmark', configuration: {baseURL: `${url}/v1`}})
  const lookUp = async ({sku}: {sku: number}): Promise<string> => (await fetch(`${url}/stock?sku=${sku}`)).text()
  const tools = [tool(lookUp, {name: 'stock', description: 'Tells the stock', schema: z.object({sku: z.number()})})]
  const executor = new AgentExecutor({
    agent: createToolCallingAgent({llm, tools, prompt, streamRunnable: false}),
    tools,
  })

  const rateOver = async (ms: number): Promise<number> => {
    const startedAt = performance.now()
    let count = 0
    const converse = async (): Promise<void> => {
      while (performance.now() - startedAt < ms) {
        const n = ++count
        const {output} = await executor.invoke({input: `Is article ${n} in stock?`})
        if (output !== `${n % 97} in stock`) throw new Error(`A wrong answer: ${output}`)
      }
    }
    await Promise.all(Array.from({length: CONNECTIONS}, converse))
    return (1000 * count) / (performance.now() - startedAt)
  }
  await rateOver(500 * seconds)
  return rateOver(1000 * seconds)
}
