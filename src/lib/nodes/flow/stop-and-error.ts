import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject} from '../../support/json.js'
import {defineNode} from '../define-node.js'
import {anything, missing} from '../shared/parameters.js'

export const stopAndError = defineNode({
  type: 'n8n-nodes-base.stopAndError',
  versions: [1],
  readsParametersOnce: true,
  ports: () => ({outputs: 0}),
  issues: (node) => missing(node, node.parameters.errorType === 'errorObject' ? 'errorObject' : 'errorMessage'),
  parameters: z.object({
    errorType: z.enum(['errorMessage', 'errorObject']).default('errorMessage'),
    errorMessage: anything(),
    errorObject: anything(),
  }),
  run(context) {
    const parameters = context.parameters.forItem(0)
    if (parameters.errorType === 'errorObject') throw errorFromObject(parameters.errorObject)
    throw new NodeOperationError(String(parameters.errorMessage))
  },
})

function errorFromObject(given: unknown): NodeOperationError {
  const parsed = typeof given === 'string' ? JSON.parse(given) : given
  const fields = isJsonObject(parsed) ? parsed : {}
  const [message, description, error] = [fields.message, fields.description, fields.error].map((field) =>
    typeof field === 'string' && field ? field : undefined,
  )
  return new NodeOperationError(message ?? description ?? error ?? `Error: ${JSON.stringify(parsed)}`, {description})
}
