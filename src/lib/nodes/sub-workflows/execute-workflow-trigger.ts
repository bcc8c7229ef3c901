import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject, parseJson} from '../../support/json.js'
import {defineNode} from '../define-node.js'
import {listOf, text} from '../shared/parameters.js'

export const executeWorkflowTrigger = defineNode({
  type: 'n8n-nodes-base.executeWorkflowTrigger',
  versions: [1, 1.1, 1.2],
  parameters: (version) =>
    z.object({
      inputSource: z
        .enum(['workflowInputs', 'jsonExample', 'passthrough'])
        .default(version < 1.1 ? 'passthrough' : 'workflowInputs'),
      jsonExample: text('{}'),
      workflowInputs: z.object({values: listOf({name: text()})}).prefault({}),
    }),
  verbatim: ['jsonExample', 'workflowInputs'],
  readsParametersOnce: true,
  trigger: {
    kind: 'subWorkflow',
    returnsAllRuns: ({typeVersion, parameters}) => typeVersion >= 1.2 || parameters.returnOutput === 'allRuns',
  },
  ports: () => ({inputs: 0}),
  issues: ({typeVersion, parameters: {inputSource = 'workflowInputs', workflowInputs}}) =>
    typeVersion >= 1.1 && inputSource === 'workflowInputs' && !(isJsonObject(workflowInputs) && workflowInputs.values)
      ? ['it declares no input fields']
      : [],
  run({items, parameters}) {
    const {inputSource, jsonExample, workflowInputs} = parameters.forItem(0)
    if (inputSource === 'passthrough') return {outputs: [items]}
    const fields = inputSource === 'jsonExample' ? fieldsOf(jsonExample) : workflowInputs.values.map(({name}) => name)
    // Only the declared fields get in, and one that was not sent is null.
    const declared = items.map(({json, pairedItem}) => ({
      json: Object.fromEntries(fields.map((name) => [name, Object.hasOwn(json, name) ? (json[name] ?? null) : null])),
      pairedItem,
    }))
    return {outputs: [declared]}
  },
})

function fieldsOf(example: string): string[] {
  const parsed = parseJson(example)
  if (!isJsonObject(parsed))
    throw new NodeOperationError('The example is not a JSON object', {parameter: 'jsonExample'})
  return Object.keys(parsed)
}
