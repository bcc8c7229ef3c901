import {customDataApi} from '../../expressions/custom-data.js'
import type {JsonObject} from '../../support/json.js'
import type {BinaryData, Item} from '../../workflow/items.js'
import {fileOf} from './binary.js'
import type {Loose} from './classes.js'
import {type BaseFunctions, baseFunctions} from './functions.js'
import type {NodeCall} from './node-call.js'
import {type ReadOptions, readParameter} from './parameters.js'

const LACKING_HELPERS = [
  'checkProcessedAndRecord',
  'checkProcessedItemsAndRecord',
  'removeProcessed',
  'clearAllProcessedItems',
  'getProcessedDataCount',
]

const ignore = (): void => {}

/** What a node that runs on items has in common with a sub-node. What only n8n's editor would show is dropped. */
export function itemFunctions(call: NodeCall): BaseFunctions {
  const {node, type} = call.facts
  const {signal} = call
  const base = baseFunctions(call)
  Object.assign(base.helpers, call.lacking(...LACKING_HELPERS), itemHelpers(call))
  return Object.assign(base, call.lacking('startJob'), {
    addExecutionHints: ignore,
    sendMessageToUI: ignore,
    logAiEvent: ignore,
    continueOnFail: () => (node.onError ? node.onError !== 'stopWorkflow' : node.continueOnFail === true),
    getNodeParameter: (name: string, itemIndex?: number, fallback?: unknown, options?: ReadOptions) =>
      readParameter(call, name, itemIndex, fallback, options),
    getNodeInputs: () => call.ports('inputs'),
    getNodeOutputs: () => call.ports('outputs'),
    getWorkflowDataProxy: (itemIndex: number) =>
      new Proxy({}, {get: (_, root) => rootOf(call, String(root), itemIndex)}),
    getExecutionCancelSignal: () => signal,
    onExecutionCancellation: (handler: () => unknown) => signal.addEventListener('abort', () => void handler()),
    onExecutionFinish: (handler: () => unknown) => void call.cleanups.push(handler),
    getParentCallbackManager: () => undefined,
    getRunnerStatus: () => ({available: false}),
    isConsoleOutputRedacted: () => false,
    isToolExecution: () => node.type !== type,
  })
}

function itemHelpers(call: NodeCall): Loose {
  return {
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
  }
}

/** One of the roots of expressions, as data. */
function rootOf({facts, expressions}: NodeCall, root: string, itemIndex: number): unknown {
  if (root !== '$execution') return /^\$\w+$/.test(root) ? expressions.ofAuthor(`={{ ${root} }}`, itemIndex) : undefined
  const {executionId: id, mode, memory} = facts
  return {id, mode: mode === 'manual' ? 'test' : 'production', customData: customDataApi(memory.customData)}
}
