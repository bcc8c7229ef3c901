import {setMaxListeners} from 'node:events'
import {Readable} from 'node:stream'
import {buffer} from 'node:stream/consumers'
import {setTimeout as sleep} from 'node:timers/promises'
import {readSettings} from '../../src/lib/config/settings.js'
import type {EffectLog, ExecutionHost, Files, Wake} from '../../src/lib/engine/host.js'
import {runLoop} from '../../src/lib/engine/loop.js'
import type {NodeType} from '../../src/lib/engine/node-type.js'
import {planWorkflow} from '../../src/lib/engine/plan.js'
import {createRunExecutionData, type RunExecutionData} from '../../src/lib/engine/run-object.js'
import {createCatalogue} from '../../src/lib/nodes/catalogue.js'
import {createSandbox} from '../../src/lib/sandbox/pool.js'
import {systemClock} from '../../src/lib/support/clock.js'
import type {Json, JsonObject} from '../../src/lib/support/json.js'
import {createLogger} from '../../src/lib/support/log.js'
import {Resources} from '../../src/lib/support/resources.js'
import type {Connection, WorkflowNode} from '../../src/lib/workflow/definition.js'
import type {Item} from '../../src/lib/workflow/items.js'
import {parseWorkflow} from '../../src/lib/workflow/parse.js'

const settings = readSettings({N8N_RUNNERS_TASK_TIMEOUT: '10'}).nodes
const log = createLogger({level: 'silent', format: 'text'})
/** Test files share it, and it ends with their process. */
const sandbox = createSandbox(settings.sandbox, log)

const resources = new Resources()

export const catalogue = createCatalogue(settings)

export type TestNode = Partial<WorkflowNode> & {name: string}

/** `type` is `set@3.4`, or a full type name with or without a version. */
export function node(name: string, type: string, parameters: JsonObject = {}, rest: Partial<WorkflowNode> = {}) {
  const [, typeName = '', version = '1'] = /^(.+?)(?:@([\d.]+))?$/.exec(type) ?? []
  const fullName = typeName.includes('.') ? typeName : `n8n-nodes-base.${typeName}`
  return {name, type: fullName, typeVersion: Number(version), parameters, ...rest}
}

/**
 * A workflow with a Manual Trigger called Start, and its nodes laid out from the top down.
 * A link reads `A > B > C`, with `If:1` for an output on its left and `1:Merge` for an input on its right.
 */
export function workflow(nodes: TestNode[], links: string[], rest: JsonObject = {}) {
  const connections: Record<string, {main: Connection[][]}> = Object.create(null)
  for (const link of links) {
    const ends = link.split(' > ').map((end) => /^(?:(\d+):)?(.+?)(?::(\d+))?$/.exec(end) ?? [])
    ends.slice(1).forEach(([, input = 0, to = ''], position) => {
      const [, , from = '', output = 0] = ends[position] ?? []
      connections[from] ??= {main: []}
      const {main} = connections[from]
      while (main.length <= Number(output)) main.push([])
      main[Number(output)]?.push({node: to, type: 'main', index: Number(input)})
    })
  }
  const placed = [node('Start', 'manualTrigger'), ...nodes].map((each, row) => ({position: [0, row * 100], ...each}))
  return parseWorkflow({nodes: placed, connections, settings: {executionOrder: 'v1'}, ...rest})
}

export interface RunOptions {
  /** What Start puts out. */
  items?: Item[]
  /** Node types beside baton's own. */
  types?: NodeType[]
  host?: Partial<ExecutionHost>
  /** Goes on with this run, instead of starting one. */
  run?: RunExecutionData
  wake?: Wake
}

/** Runs a workflow in this process, with a real sandbox and with nothing stored. */
export async function execute(definition: ReturnType<typeof workflow>, options: RunOptions = {}) {
  const load = async (type: string) => options.types?.find((each) => each.type === type) ?? catalogue.load(type)
  const plan = await planWorkflow(definition, {load})
  const start = {node: 'Start', items: [options.items ?? [{json: {}}]], pinData: definition.pinData}
  const run = options.run ?? createRunExecutionData(start)
  const outcome = await runLoop(plan, run, createHost(definition.settings.timezone, options.host), options.wake)
  const {runData, error} = run.resultData
  const items = (name: string, output = 0, runIndex = -1) => runData[name]?.at(runIndex)?.data?.main?.[output] ?? []
  const order = Object.entries(runData)
    .flatMap(([name, runs]) => runs.map(({executionIndex}) => ({name, executionIndex})))
    .sort((a, b) => a.executionIndex - b.executionIndex)
    .map(({name}) => name)
  const json = (...where: Parameters<typeof items>) => items(...where).map((item) => item.json)
  return {outcome, status: outcome.status, error, run, runData, order, items, json}
}

/** Runs one node on these items, and gives the data of each output. Throws the node's error. */
export async function runNode(type: string, parameters: JsonObject, input: JsonObject[], rest?: Partial<WorkflowNode>) {
  const definition = workflow([node('Node', type, parameters, rest)], ['Start > Node'])
  const {runData, error} = await execute(definition, {items: itemsOf(...input)})
  if (error) throw Object.assign(new Error(), error)
  return (runData.Node?.[0]?.data?.main ?? []).map((items) => (items ?? []).map((item) => item.json))
}

const inlineFiles: Files = {
  async write(content, {fileName, mimeType = 'application/octet-stream'}) {
    const bytes = Buffer.isBuffer(content) ? content : await buffer(content)
    return {data: bytes.toString('base64'), mimeType, fileName, bytes: bytes.length}
  },
  read: async ({data}) => Buffer.from(data, 'base64'),
  stream: ({data}) => Readable.from([Buffer.from(data, 'base64')]),
}

const absent = () => Promise.reject(new Error('This test must supply that part of the host'))

/** One that lets every call through and saves nothing. */
export function effectLog(overrides: Partial<EffectLog> = {}): EffectLog {
  return {
    takeSaved: () => undefined,
    async begin() {},
    finish() {},
    retract() {},
    startChild: absent,
    async forget() {},
    ...overrides,
  }
}

export function createHost(timezone = 'UTC', overrides: Partial<ExecutionHost> = {}): ExecutionHost {
  const staticData = {}
  const {signal} = new AbortController()
  setMaxListeners(0, signal)
  const host: ExecutionHost = {
    execution: {
      id: '1',
      mode: 'manual',
      workflowId: 'test',
      workflowIsActive: false,
      timezone,
      resumeUrl: 'http://localhost/webhook-waiting/1',
      resumeFormUrl: 'http://localhost/form-waiting/1',
      vars: {},
      env: undefined,
    },
    settings,
    clock: systemClock,
    resources,
    sandbox,
    log,
    files: inlineFiles,
    credentials: {get: absent, update: absent},
    memories: {
      messages: absent,
      changeSession: absent,
      insert: absent,
      store: absent,
      vectors: absent,
      documents: absent,
    },
    tables: absent,
    history: {add: absent, advance: absent, clear: absent},
    caller: {isStreaming: false, respond() {}, sendChunk() {}},
    isStopped: false,
    signal,
    effects: effectLog(),
    nodeFinished() {},
    sleepUntil: (time) => sleep(time - Date.now()),
    staticData: async () => staticData,
    settleStaticData: () => true,
  }
  // Copying descriptors keeps a getter, such as `isStopped`, live.
  return Object.defineProperties(host, Object.getOwnPropertyDescriptors(overrides))
}

/** The parameters of a Set node. A field's type is that of its value, unless it is given as `[type, value]`. */
export function assign(fields: Record<string, Json>, rest: JsonObject = {}) {
  const assignments = Object.entries(fields).map(([name, given]) => {
    const [type, value] = Array.isArray(given) ? given : [typeof given, given]
    return {name, type, value}
  })
  return {assignments: {assignments}, ...rest}
}

/** The `conditions` of an If, Filter or Switch rule, with an operator such as `number.gt`. */
export function condition(leftValue: Json, operator: string, rightValue?: Json, options: JsonObject = {}) {
  const [type, operation = ''] = operator.split('.')
  const rightType = type === 'array' ? (operation.startsWith('length') ? 'number' : 'any') : undefined
  return {
    options: {caseSensitive: true, typeValidation: 'strict', version: 2, ...options},
    combinator: 'and',
    conditions: [
      {leftValue, rightValue, operator: {type, operation, rightType, singleValue: rightValue === undefined}},
    ],
  }
}

export const itemsOf = (...data: JsonObject[]): Item[] => data.map((json) => ({json}))
