import type {Chunk} from '../../engine/host.js'
import type {JsonObject} from '../../support/json.js'
import type {BinaryData, Item} from '../../workflow/items.js'
import type {NodeDescription} from '../description.js'
import type {Report} from '../protocol.js'
import {fileOf} from './binary.js'
import type {Outputs} from './classes.js'
import {type BaseFunctions, baseFunctions} from './functions.js'
import type {NodeCall} from './node-call.js'
import {type ReadOptions, readParameter} from './parameters.js'
import {runRouting} from './routing/run.js'

const LACKING = [
  'executeWorkflow',
  'executeAgent',
  'getExecutionDataById',
  'getRuntimeCredential',
  'putExecutionToWait',
  'sendResponse',
  'addInputData',
  'addOutputData',
  'startJob',
]
const LACKING_HELPERS = [
  'checkProcessedAndRecord',
  'checkProcessedItemsAndRecord',
  'removeProcessed',
  'clearAllProcessedItems',
  'getProcessedDataCount',
]

export async function execute(call: NodeCall): Promise<Report> {
  try {
    await beginUnlessSeen(call)
    return call.report(await outputsOf(call))
  } finally {
    await Promise.allSettled(call.cleanups.map(async (cleanup) => cleanup()))
  }
}

/** What a node does by a library of its own cannot be seen, so such a node counts as one call as a whole. */
async function beginUnlessSeen({facts: {node, type}, instance, loader, parent}: NodeCall): Promise<void> {
  const declared = instance.description.credentials?.map(({name}) => name) ?? []
  if (loader.usesOnlyHelpers(type, [...declared, ...Object.keys(node.credentials ?? {})])) return
  await parent.call('beginEffect', {label: `Running ${node.type}`, isRepeatable: false})
}

function outputsOf(call: NodeCall): Promise<Outputs> {
  const {execute: method, customOperations} = call.instance
  const {resource, operation} = call.facts.node.parameters
  const chosen = customOperations?.[`${resource}`]?.[`${operation}`] ?? method
  const functions = executeFunctions(call)
  return chosen ? call.invoke(chosen, functions) : runRouting(call, functions)
}

/** n8n's `IExecuteFunctions`. What only its editor would show is dropped. */
function executeFunctions(call: NodeCall): BaseFunctions {
  const {node, type, inputs, source, memory} = call.facts
  const {signal} = call
  const base = baseFunctions(call)
  const ports = (side: NodeDescription['inputs']): unknown[] =>
    call.expressions
      .ofRule<(string | object)[]>(side, {$parameter: node.parameters})
      .map((port) => (typeof port === 'string' ? {type: port} : port))
  const ignore = (): void => {}
  return {
    ...base,
    ...call.lacking(...LACKING),
    addExecutionHints: ignore,
    sendMessageToUI: ignore,
    logAiEvent: ignore,
    setMetadata: ignore,
    continueOnFail: () => (node.onError ? node.onError !== 'stopWorkflow' : node.continueOnFail === true),
    getInputData: (input = 0) => inputs[input] ?? [],
    getInputSourceData: (input = 0) => source[input],
    getExecuteData: () => ({node, data: {main: inputs}, source: {main: source}}),
    getNodeParameter: (name: string, itemIndex?: number, fallback?: unknown, options?: ReadOptions) =>
      readParameter(call, name, itemIndex, fallback, options),
    getNodeInputs: () => ports(call.instance.description.inputs),
    getNodeOutputs: () => ports(call.instance.description.outputs),
    getContext: (scope: string) => (scope === 'node' ? memory.state : call.refuse(`getContext("${scope}")`)),
    getWorkflowDataProxy: (itemIndex: number) =>
      new Proxy(
        {},
        {
          get: (_, root) =>
            /^\$\w+$/.test(String(root)) ? call.expressions.ofAuthor(`={{ ${String(root)} }}`, itemIndex) : undefined,
        },
      ),
    getExecutionCancelSignal: () => signal,
    onExecutionCancellation: (handler: () => unknown) => signal.addEventListener('abort', () => void handler()),
    onExecutionFinish: (handler: () => unknown) => void call.cleanups.push(handler),
    getParentCallbackManager: () => undefined,
    getRunnerStatus: () => ({available: false}),
    isConsoleOutputRedacted: () => false,
    isStreaming: () => call.facts.isStreaming,
    sendChunk(kind: Chunk['type'], itemIndex: number, given?: JsonObject | string) {
      const content = typeof given === 'string' ? given : JSON.stringify(given)
      // Many nodes do not await this, so it must not reject.
      return call.parent.call('sendChunk', {type: kind, itemIndex, content}).catch(ignore)
    },
    isToolExecution: () => node.type !== type,
    helpers: {
      ...base.helpers,
      ...call.lacking(...LACKING_HELPERS),
      assertBinaryData: (itemIndex: number, field: string | BinaryData) => fileOf(call, itemIndex, field),
      getBinaryDataBuffer: async (itemIndex: number, field: string | BinaryData) =>
        call.files.read(fileOf(call, itemIndex, field)),
      constructExecutionMetaData: (items: Item[], {itemData}: {itemData: Item['pairedItem']}) =>
        items.map((item) => ({pairedItem: itemData, ...item})),
      copyInputItems: (items: Item[], names: string[]) =>
        items.map(({json}) => Object.fromEntries(names.map((name) => [name, structuredClone(json[name] ?? null)]))),
      normalizeItems: (given: JsonObject | JsonObject[]) =>
        [given].flat().map((each) => {
          if ('json' in each) return each
          const {binary, ...json} = each
          return binary ? {json, binary} : {json}
        }),
    },
  }
}
