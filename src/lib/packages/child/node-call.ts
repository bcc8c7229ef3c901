import {type FailureDetails, NodeOperationError, toRunError} from '../../engine/errors.js'
import type {Effect} from '../../engine/host.js'
import {copyJson, type JsonObject} from '../../support/json.js'
import type {Resources} from '../../support/resources.js'
import {SharedTexts, sharesText} from '../../support/shared-texts.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import type {Peer} from '../call-channel.js'
import type {Port} from '../description.js'
import type {Subject} from '../display.js'
import type {CallFacts, NodeServices, Report} from '../protocol.js'
import {activity} from './activity.js'
import type {Functions, NodeClass, NodeMethod, Outputs, WorkflowLibrary} from './classes.js'
import {Expressions} from './expressions.js'
import type {Loader} from './loader.js'
import {RemoteFiles, withoutLentIds} from './remote-files.js'

const portsByNode = new WeakMap<WorkflowNode, {inputs?: Port[]; outputs?: Port[]}>()

/** One call of a hosted node, as the host sees it. */
export class NodeCall {
  readonly expressions: Expressions
  readonly files: RemoteFiles
  /** What the node wants done when the call is over. */
  readonly cleanups: (() => unknown)[]
  /** Its name, if it is a sub-node. */
  readonly subNode: string | undefined
  private readonly storedKeys: ReadonlySet<string>
  private loaded: NodeClass | undefined

  constructor(
    readonly facts: CallFacts,
    readonly parent: Peer<NodeServices>,
    readonly loader: Loader,
    readonly resources: Resources,
    /** Stops the node's requests. */
    readonly signal: AbortSignal = parent.signal,
    /** Of a sub-node: the call within which it lives. */
    root?: NodeCall,
  ) {
    this.expressions = new Expressions(facts.snapshot)
    this.files = root?.files ?? new RemoteFiles(parent, facts.inputs)
    this.cleanups = root?.cleanups ?? []
    this.subNode = root && facts.node.name
    this.storedKeys = new Set(Object.keys(facts.memory.staticData))
  }

  get instance(): NodeClass {
    this.loaded ??= this.loader.node(this.facts.type, this.facts.node.typeVersion)
    return this.loaded
  }

  get library(): WorkflowLibrary | undefined {
    return this.loader.library(this.facts.type)
  }

  get subject(): Subject {
    const {node, type} = this.facts
    return {version: node.typeVersion, isTool: node.type !== type, features: this.instance.description.features}
  }

  /** For the package's code, which may change it. Every call of the node shares `facts.node`. */
  copyOfNode(): WorkflowNode {
    return copyJson(this.facts.node)
  }

  /** Its inputs or outputs, which its parameters may decide. */
  ports(side: 'inputs' | 'outputs'): Port[] {
    const {node} = this.facts
    const known = portsByNode.get(node) ?? {}
    portsByNode.set(node, known)
    const roots = {$parameter: node.parameters, $nodeVersion: node.typeVersion}
    known[side] ??= this.expressions
      .ofRule<(string | Port)[]>(this.instance.description[side], roots)
      .map((port) => (typeof port === 'string' ? {type: port} : port))
    return copyJson(known[side])
  }

  async invoke<T>(method: NodeMethod<T>, functions: Functions, ...rest: unknown[]): Promise<T> {
    const {instance} = this
    const isOnInstance = this.library?.isNodeClassInstance?.(instance)
    return isOnInstance ? method.call(instance, functions, ...rest) : method.call(functions, ...rest)
  }

  /** Await it before a call whose result cannot be saved. */
  begin(effect: Effect): Promise<void> {
    return activity.getStore()?.announce?.(effect) ?? this.parent.call('beginEffect', effect)
  }

  /** Makes a call whose result is plain JSON as an effect, which the parent may answer from an earlier turn. */
  async perform<T>(effect: Effect, work: () => Promise<T>): Promise<T> {
    if (activity.getStore()?.announce) return this.begin(effect).then(work)
    const opened = await this.parent.call('openCall', effect)
    if (typeof opened === 'string') return JSON.parse(opened).value
    let result: string | undefined
    try {
      const value = await work()
      result = JSON.stringify({value})
      return value
    } finally {
      // The node may have finished without awaiting this call.
      this.parent.call('endCall', {number: opened, result}).catch(() => {})
    }
  }

  /** Of the class that the package's own code tests for. */
  failure(message: string, details: FailureDetails = {}): Error {
    const {library} = this
    if (!library) return new NodeOperationError(message, details)
    return new library.NodeOperationError(this.copyOfNode(), message, details)
  }

  /** Stands in for members of n8n's interface that baton lacks. */
  lacking(...names: string[]): Record<string, () => never> {
    const members: Record<string, () => never> = {}
    for (const name of names) members[name] = () => this.refuse(name)
    return members
  }

  refuse(member: string): never {
    const {name, type} = this.facts.node
    throw this.failure(`Node "${name}" (${type}) uses ${member}, which baton does not provide`)
  }

  report(outputs?: Outputs): Report {
    if (outputs && !(Array.isArray(outputs) && outputs.every((items) => !items || Array.isArray(items)))) {
      throw this.failure(`Node "${this.facts.node.name}" did not return a list of items for each output`)
    }
    const {memory} = this.facts
    // Merely asking for static data must not store an empty entry over one that was made meanwhile.
    const kept = Object.entries(memory.staticData).filter(
      ([key, value]) => this.storedKeys.has(key) || Object.keys(value as JsonObject).length > 0,
    )
    const made = outputs ? outputs.map((items) => (items ?? []).map((item) => this.plain(item))) : undefined
    const shared = made?.some(sharesText) ? new SharedTexts() : undefined
    return {
      outputs: made && serialize(made, shared),
      texts: shared?.texts,
      memory: serialize({...memory, staticData: Object.fromEntries(kept)}),
    }
  }

  private plain({json = {}, binary, pairedItem, error}: Item): Item {
    // Many nodes put mere text there, which n8n keeps as it is.
    const kept = error && typeof error === 'object' ? toRunError(error, this.facts.node) : error
    return {json, binary: binary && withoutLentIds(binary), pairedItem, error: kept || undefined}
  }
}

export function serialize(value: unknown, shared?: SharedTexts): string {
  try {
    return JSON.stringify(value, shared?.refer)
  } catch {
    // Database drivers give large integers; a replacer is too slow to use every time.
    return JSON.stringify(value, (key, each) =>
      typeof each === 'bigint' ? `${each}` : (shared?.refer(key, each) ?? each),
    )
  }
}
