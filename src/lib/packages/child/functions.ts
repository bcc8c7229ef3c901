import {createHash} from 'node:crypto'
import {customDataApi} from '../../expressions/custom-data.js'
import {deferred} from '../../support/async.js'
import type {JsonObject} from '../../support/json.js'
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

/** What every method of a node finds on `this`, under n8n's names. */
export function baseFunctions(call: NodeCall): BaseFunctions {
  const {node, workflow, executionId, mode, publicUrl, memory, snapshot, webhookUrls} = call.facts
  return {
    ...call.lacking('getKnownNodeTypes', 'getSignedResumeUrl', 'getInputConnectionData'),
    logger: loggerOf(call),
    customData: customDataApi(memory.customData),
    getNode: () => structuredClone(node),
    getWorkflow: () => ({id: workflow.id, name: workflow.name, active: workflow.active}),
    getWorkflowSettings: () => structuredClone(workflow.settings),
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
    getChatTrigger: () => workflow.nodes.find(({type}) => type.endsWith('.chatTrigger')) ?? null,
    isNodeFeatureEnabled: (name: string) => enabledFeatures(call.subject).includes(name),
    evaluateExpression: (text: string, itemIndex = 0) => call.expressions.ofAuthor(`=${text}`, itemIndex),
    prepareOutputData: async (items: Item[]) => [items],
    helpers: {
      ...call.lacking('registerCron', 'getDataTableProxy', 'getDataTableAggregateProxy'),
      ...requestHelpers(call),
      ...binaryHelpers(call),
      ...diskHelpers(call),
      ...sshHelpers(call),
      createDeferredPromise: deferred,
      returnJsonArray: (data: JsonObject | JsonObject[]) =>
        [data].flat().map((json) => (json?.json ? {...json} : {json})),
    },
  }
}

/** Details are left out, as nodes put whole requests into them. */
function loggerOf({parent}: NodeCall): Loose {
  const levels = LOG_LEVELS.filter((level) => level !== 'silent')
  const writer = (level: (typeof levels)[number]) => (message: unknown) =>
    void parent.call('log', {level, message: `${message}`}).catch(() => {})
  return {...Object.fromEntries(levels.map((level) => [level, writer(level)])), verbose: writer('debug')}
}
