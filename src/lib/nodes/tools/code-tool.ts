import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {evaluateCode} from '../code/any-language.js'
import {LANGUAGES} from '../code/run-code.js'
import {defineNode} from '../define-node.js'
import {missing, text} from '../shared/parameters.js'
import {argumentsOf, ONE_TEXT, queryOf, schemaIssues, statedSchema} from './input-schema.js'

export const codeTool = defineNode({
  type: '@n8n/n8n-nodes-langchain.toolCode',
  versions: [1, 1.1, 1.2, 1.3],
  verbatim: ['jsCode', 'pythonCode'],
  readsParametersOnce: true,
  parameters: z.object({language: z.enum(LANGUAGES).default('javaScript'), jsCode: text(), pythonCode: text()}),
  tool: {
    name: ({typeVersion, parameters}) => (typeVersion < 1.2 ? `${parameters.name ?? ''}` : undefined),
    description: ({parameters}) => `${parameters.description ?? ''}`,
    inputSchema: (node) => statedSchema(node, node.typeVersion >= 1.3) ?? ONE_TEXT,
    answer: () => 'response',
    query: queryOf,
  },
  issues: (node) => [
    ...missing(node, `${node.parameters.language}`.startsWith('python') ? 'pythonCode' : 'jsCode'),
    ...schemaIssues(node),
  ],
  async run(context) {
    const query = queryOf(context.node, argumentsOf(context))
    const {language, jsCode, pythonCode} = context.parameters.forItem(0)
    const value = await evaluateCode(context, language === 'javaScript' ? jsCode : pythonCode, {
      language,
      variables: {query},
    })
    if (typeof value !== 'string' && typeof value !== 'number') {
      throw new NodeOperationError('The code must return a string or a number', {
        description: 'Use JSON.stringify() to return anything else.',
      })
    }
    return {outputs: [[{json: {response: `${value}`}}]]}
  },
})
