import {Readable} from 'node:stream'
import {isDeepStrictEqual} from 'node:util'
import type {EndCall, NodeEffects} from '../../engine/effects.js'
import {NodeOperationError, toRunError} from '../../engine/errors.js'
import type {Credentials, Effect, ExecutionHost, Files} from '../../engine/host.js'
import type {Memories} from '../../engine/memories.js'
import {resolveParameters} from '../../engine/parameters.js'
import {emptyNeeds, mergeNeeds, type Needs} from '../../expressions/needs.js'
import type {Scope} from '../../expressions/scope.js'
import {takeSnapshot} from '../../expressions/snapshot.js'
import {compileTemplate} from '../../expressions/template.js'
import {AI_PACKAGE, BASE_PACKAGE} from '../../nodes/packages.js'
import {copyJson, type JsonObject, setOwn, stringsIn} from '../../support/json.js'
import {restoreTexts, sharesText, withTextsOnce} from '../../support/shared-texts.js'
import type {WorkflowDefinition, WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import type {Handlers} from '../call-channel.js'
import {lasting} from '../lasting.js'
import type {CallFacts, Memory, MemoryServices, NodeServices, Report, Special, SubNodeFacts} from '../protocol.js'
import type {Hosting} from './hosting.js'

/** What an execution, or a trigger, provides for one call of a hosted node. */
export interface CallEnvironment {
  readonly scope: Scope
  readonly credentials: Credentials
  readonly files: Files
  /** Changed in place. */
  readonly staticData: JsonObject
  readonly state?: JsonObject
  readonly inputs?: CallFacts['inputs']
  /** A trigger has none. */
  readonly host?: Pick<ExecutionHost, 'caller' | 'clock' | 'memories' | 'traceHeaders'>
  /** For a trigger, in the place of its host's. */
  readonly memories?: Memories
  /** A trigger has none, as it runs outside any execution. */
  readonly effects?: NodeEffects
}

/** One call of a hosted node: what it is told, what it may ask for, and what it leaves behind. */
export class HostedCall {
  private readonly memory: Memory
  private sent: Memory
  /** Those that the host has been told of, which may ask for their credentials. */
  private readonly subNodes = new Map<string | undefined, WorkflowNode>()
  private readonly openCalls = new Map<number, EndCall>()
  private lastCall = 0

  constructor(
    private readonly node: WorkflowNode,
    private readonly environment: CallEnvironment,
    private readonly hosting: Hosting,
  ) {
    this.memory = {
      staticData: environment.staticData,
      customData: environment.scope.customData,
      state: environment.state ?? {},
    }
    this.sent = copyJson(this.memory)
  }

  factsFor(type: string, parameters: readonly unknown[], webhookUrls: CallFacts['webhookUrls'] = {}): CallFacts {
    const {node, environment} = this
    const {scope, inputs = scope.inputs} = environment
    const {execution, workflow, source} = scope
    const count = countOf(scope)
    const portables = new WeakMap<object, unknown>()
    return {
      node: lasting(node),
      type,
      inputs,
      source,
      webhookUrls,
      executionId: execution.id,
      mode: execution.mode,
      workflow: workflowFactsOf(scope),
      publicUrl: this.hosting.http.publicUrl,
      isStreaming: environment.host?.caller.isStreaming ?? false,
      traceHeaders: environment.host?.traceHeaders,
      parameters: parameters.map((values) => portable(values, portables) as JsonObject),
      snapshot: takeSnapshot(scope, needsOf(node, workflow), {from: 0, count, wholeInput: !scope.toolCall}),
      memory: this.sent,
    }
  }

  /** A sub-node's expressions see the items of its root. */
  async factsForSubNode(
    written: WorkflowNode,
    host: Pick<ExecutionHost, 'sandbox' | 'signal'>,
  ): Promise<Omit<SubNodeFacts, 'isBuiltIn'>> {
    const described = await this.hosting.describeSubNode(written)
    const {node, classType} = described
    const scope = {...this.environment.scope, node: written}
    const count = countOf(scope)
    const values = await resolveParameters(described, scope, host, count)
    const portables = new WeakMap<object, unknown>()
    this.subNodes.set(node.name, node)
    return {
      node: lasting(node),
      type: classType,
      parameters: Array.from({length: count}, (_, index) => portable(values.forItem(index), portables) as JsonObject),
      snapshot: {
        ...takeSnapshot(scope, needsOf(node, scope.workflow), {from: 0, count, wholeInput: !scope.toolCall}),
        input: [],
      },
    }
  }

  /** What the node left behind in its last call. */
  current(): Memory {
    return this.sent
  }

  get services(): Handlers<NodeServices> {
    const {node, environment} = this
    const {credentials, files, scope} = environment
    const owner = (subNode: string | undefined): WorkflowNode => this.subNodes.get(subNode) ?? node
    const fields = {
      node: node.name,
      workflowId: scope.execution.workflowId,
      executionId: scope.execution.id || undefined,
    }
    const own: Omit<Handlers<NodeServices>, keyof MemoryServices> = {
      beginEffect: (effect) => environment.effects?.begin(0, effect),
      openCall: (effect) => this.openCall(effect),
      endCall: ({number, result}) => {
        this.openCalls.get(number)?.(result === undefined ? undefined : {value: result})
        this.openCalls.delete(number)
      },
      noteFailedRequest: (transcript) => environment.effects?.noteFailedRequest(transcript),
      log: ({level, message}) => this.hosting.log[level](message, fields),
      sendChunk({itemIndex, ...chunk}) {
        const {host} = environment
        const origin = {nodeId: node.id, nodeName: node.name, runIndex: scope.runIndex, itemIndex}
        return host?.caller.sendChunk({...chunk, metadata: {...origin, timestamp: host.clock.now()}})
      },
      credential: ({type, subNode, ...use}) => credentials.get(owner(subNode), type, use),
      updateCredential: ({type, subNode, ...use}, host) =>
        credentials.update(owner(subNode), type, async (stored) => (await host.call('change', stored)) ?? stored, use),
      writeFile(description, host) {
        async function* pieces(): AsyncGenerator<Buffer> {
          for (let piece = await host.call('next', undefined); piece; piece = await host.call('next', undefined)) {
            yield piece
          }
        }
        return files.write(Readable.from(pieces(), {objectMode: false}), description)
      },
      async readFile(binary, host) {
        for await (const piece of files.stream(binary)) await host.call('piece', piece)
      },
    }
    return Object.assign(own, memoryServices(environment))
  }

  /** Takes over what the node has changed, and only that, and gives its outputs. */
  accept({outputs, texts, memory}: Report, staticData = this.memory.staticData): Item[][] | undefined {
    const held = {...this.memory, staticData}
    const returned: Memory = JSON.parse(memory)
    for (const part of ['staticData', 'customData', 'state'] as const) {
      const [kept, before, after]: [JsonObject, JsonObject, JsonObject] = [held[part], this.sent[part], returned[part]]
      for (const key of Object.keys(before)) if (!Object.hasOwn(after, key)) delete kept[key]
      for (const [key, value] of Object.entries(after))
        if (!isDeepStrictEqual(value, before[key])) setOwn(kept, key, value)
    }
    this.sent = returned
    return outputs === undefined ? undefined : restoreTexts(JSON.parse(outputs), texts)
  }

  private async openCall(effect: Effect): Promise<string | number> {
    const opened = await this.environment.effects?.open(0, effect)
    if (typeof opened === 'object') return opened.value as string
    const number = ++this.lastCall
    if (opened) this.openCalls.set(number, opened)
    return number
  }
}

/** The facts as they are best sent: with a long text that many items share only once. */
export function abridgedFacts<Facts extends CallFacts>(facts: Facts): Facts {
  const {inputs, parameters, snapshot} = facts
  if (!inputs.some(sharesText) && !sharesText(parameters)) return facts
  return {...facts, ...withTextsOnce({inputs, parameters, snapshot})}
}

function memoryServices(environment: CallEnvironment): Handlers<MemoryServices> {
  const memories = (): Memories => {
    const found = environment.memories ?? environment.host?.memories
    if (!found) throw new NodeOperationError('No memory can be used here')
    return found
  }
  return {
    messages: (wanted) => memories().messages(wanted),
    changeSession: (change) => memories().changeSession(change),
    insert: (insertion) => memories().insert(insertion),
    store: (key) => memories().store(key),
    vectors: (range) => memories().vectors(range),
    documents: (selection) => memories().documents(selection),
  }
}

const workflowFacts = new WeakMap<WorkflowDefinition, CallFacts['workflow']>()

function workflowFactsOf({
  workflow,
  execution: {workflowId: id, workflowIsActive: active},
}: Scope): CallFacts['workflow'] {
  const known = workflowFacts.get(workflow)
  if (known?.id === id && known.active === active) return known
  const facts = lasting({...workflow, pinData: undefined, id, active})
  workflowFacts.set(workflow, facts)
  return facts
}

/** A tool runs for one item, though it may see all of its root's. */
function countOf({toolCall, inputs}: Scope): number {
  return toolCall ? 1 : Math.max(1, inputs[0]?.length ?? 0)
}

/** Evaluated parameters as they can cross to the host. Parts that all items share are converted, and sent, once. */
function portable(value: unknown, known: WeakMap<object, unknown>): unknown {
  if (typeof value !== 'object' || value === null) return value
  if (known.has(value)) return known.get(value)
  if (isDateTime(value))
    return new Map([['dateTime', {iso: value.toISO(), zone: value.zoneName}] as const]) satisfies Special
  const field = (key: string): unknown => {
    try {
      return portable(Reflect.get(value, key), known)
    } catch (error) {
      return new Map([['failure', toRunError(error)] as const]) satisfies Special
    }
  }
  const copy = Array.isArray(value)
    ? value.map((each) => portable(each, known))
    : Object.fromEntries(Object.keys(value).map((key) => [key, field(key)]))
  known.set(value, copy)
  return copy
}

function isDateTime(value: object): value is {toISO(): string; zoneName: string} {
  return 'toISO' in value && typeof value.toISO === 'function'
}

const CHAT_TRIGGER = `${AI_PACKAGE}.chatTrigger`
const needsByNode = new WeakMap<WorkflowNode, Needs>()

/** A node finds the expressions that it evaluates itself, such as those within SQL, in its parameters' text. */
function needsOf(node: WorkflowNode, workflow: WorkflowDefinition): Needs {
  const known = needsByNode.get(node)
  if (known) return known
  const templates = stringsIn(node.parameters).filter((text) => text.includes('{{'))
  const own = templates.flatMap((text) => compileTemplate(`=${text}`).sandboxed?.needs ?? [])
  // A credential type's defaults may read these.
  const always = {...emptyNeeds(), roots: new Set(['$vars', '$env', '$workflow'])}
  // A memory that finds no session in its item asks the Chat Trigger.
  const chats = workflow.nodes.filter(({type}) => type === CHAT_TRIGGER && !node.type.startsWith(`${BASE_PACKAGE}.`))
  for (const {name} of chats) always.nodes.set(name, new Set(['first']))
  const needs = mergeNeeds([always, ...own])
  needsByNode.set(node, needs)
  return needs
}
