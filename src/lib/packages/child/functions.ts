import {createHash} from 'node:crypto'
import {customDataApi} from '../../expressions/custom-data.js'
import {deferred} from '../../support/async.js'
import {copyJson, type JsonObject} from '../../support/json.js'
import {LOG_LEVELS} from '../../support/log.js'
import type {Item} from '../../workflow/items.js'
import {enabledFeatures} from '../display.js'
import {binaryHelpers} from './binary.js'
import type {Loose} from './classes.js'
import {Credential} from './credentials.js'
import {diskHelpers} from './disk.js'
import {neighbours} from './neighbours.js'
import type {NodeCall} from './node-call.js'
import {type ReadOptions, readParameter} from './parameters.js'
import {requestHelpers} from './requests/helpers.js'
import {sshHelpers} from './ssh.js'

export interface BaseFunctions extends Loose {
  readonly helpers: Loose
}

/**
 * What every method of a node finds on `this`, under n8n's names. Add to it by assigning: on Node 20, spreading so
 * many members takes longer than most nodes do.
 */
export function baseFunctions(call: NodeCall): BaseFunctions {
  const {node, workflow, executionId, mode, publicUrl, memory, snapshot, webhookUrls} = call.facts
  const functions = {
    logger: loggerOf(call),
    customData: customDataApi(memory.customData),
    getNode: () => copyJson(node),
    getWorkflow: () => ({id: workflow.id, name: workflow.name, active: workflow.active}),
    getWorkflowSettings: () => copyJson(workflow.settings),
    getWorkflowStaticData(scope: string) {
      if (scope !== 'global' && scope !== 'node')
        throw call.failure(`Static data is "global" or "node", not "${scope}"`)
      const key = scope === 'node' ? `node:${node.name}` : scope
      memory.staticData[key] ??= {}
      return memory.staticData[key]
    },
    getNodeParameter: (name: string, fallback?: unknown, options?: ReadOptions) =>
      readParameter(call, name, 0, fallback, options),
    getCredentials: async (type: string, itemIndex?: number) => new Credential(call, type, itemIndex).read(),
    getCredentialsProperties: (type: string) => new Credential(call, type).properties,
    getExecutionId: () => executionId,
    getExecutionContext: () => undefined,
    getMode: () => mode,
    getActivationMode: () => 'activate',
    getTimezone: () => snapshot.timezone,
    getInstanceBaseUrl: () => `${publicUrl}/`,
    getRestApiUrl: () => `${publicUrl}/rest`,
    getInstanceId: () => createHash('sha256').update(publicUrl).digest('hex'),
    getNodeWebhookUrl: (name: string) => webhookUrls[name],
    getChildNodes: (name: string, options?: object) => neighbours(workflow, name, 'children', options),
    getParentNodes: (name: string, options?: object) => neighbours(workflow, name, 'parents', options),
    getChatTrigger: () => copyJson(workflow.nodes.find(({type}) => type.endsWith('.chatTrigger')) ?? null),
    isNodeFeatureEnabled: (name: string) => enabledFeatures(call.subject).includes(name),
    evaluateExpression: (text: string, itemIndex = 0) => call.expressions.ofAuthor(`=${text}`, itemIndex),
    prepareOutputData: async (items: Item[]) => [items],
    helpers: helpersOf(call),
  }
  return Object.assign(functions, call.lacking('getKnownNodeTypes', 'getSignedResumeUrl', 'getInputConnectionData'))
}

function helpersOf(call: NodeCall): Loose {
  const plain = {
    createDeferredPromise: deferred,
    returnJsonArray: (data: JsonObject | JsonObject[]) =>
      [data].flat().map((json) => (json?.json ? {...json} : {json})),
  }
  const lacking = call.lacking('registerCron', 'getDataTableProxy', 'getDataTableAggregateProxy')
  return Object.assign(plain, lacking, requestHelpers(call), binaryHelpers(call), diskHelpers(call), sshHelpers(call))
}

/** Details are left out, as nodes put whole requests into them. */
function loggerOf({parent}: NodeCall): Loose {
  const levels = LOG_LEVELS.filter((level) => level !== 'silent')
  const writer = (level: (typeof levels)[number]) => (message: unknown) =>
    void parent.call('log', {level, message: `${message}`}).catch(() => {})
  return {...Object.fromEntries(levels.map((level) => [level, writer(level)])), verbose: writer('debug')}
}
