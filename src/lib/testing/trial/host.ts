import type {NodeSettings} from '../../config/nodes.js'
import type {
  Caller,
  ChildRequest,
  ChildResult,
  Credentials,
  EffectLog,
  ExecutionHost,
  Files,
  History,
} from '../../engine/host.js'
import type {Memories} from '../../engine/memories.js'
import type {Tables} from '../../engine/tables.js'
import type {Sandbox} from '../../expressions/sandbox.js'
import type {ExecutionFacts, Scope} from '../../expressions/scope.js'
import type {Workbench} from '../../roles/workbench.js'
import {timed} from '../../sandbox/timed.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import type {Logger} from '../../support/log.js'
import type {Resources} from '../../support/resources.js'
import {credentialNameOf, type WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import {readItems} from '../cases/items.js'
import {Unmocked} from '../fault.js'
import type {Subject} from '../shelf.js'
import type {Given, MockRun} from '../types.js'
import type {HeldClock} from './clock.js'
import type {ScratchStore} from './scratch.js'
import type {Script} from './script.js'
import type {StandInHost} from './stand-ins.js'

/** What the executions of one case share: the workflow's own, and those of its sub-workflows. */
export interface Stage {
  readonly bench: Workbench
  readonly given: Given
  readonly script: Script
  readonly scratch: ScratchStore
  readonly files: Files
  /** Where the paths of files start. */
  readonly folder: string
  readonly log: Logger
  readonly signal: AbortSignal
  /** In a replay, an empty history or table would not be the one that the execution saw. */
  readonly isReplay: boolean
  /** Ends the case with this fault. */
  stop(fault: unknown): never
  staticDataOf(subject: Subject): JsonObject
  nodeStarted(host: TrialHost, scope: Scope): void
  runChild(parent: TrialHost, request: ChildRequest): Promise<ChildResult>
}

export interface Turn {
  readonly subject: Subject
  readonly execution: ExecutionFacts
  readonly clock: HeldClock
  readonly caller: Caller
  /** How many workflows lie above it. */
  readonly depth: number
}

const MOCK_IT = 'Give it a mock.'

/**
 * The engine's host in a test or a replay. Every way out of a node ends here, and stops the case unless the case has
 * provided for it. The host stops the loop itself, so no setting or `catch` of a node's gets past that.
 */
export class TrialHost implements ExecutionHost, StandInHost {
  readonly execution: ExecutionFacts
  readonly clock: HeldClock
  readonly caller: Caller
  readonly sandbox: Sandbox
  readonly settings: NodeSettings
  readonly resources: Resources
  readonly files: Files
  readonly log: Logger
  readonly signal: AbortSignal
  /** Of the nodes that are mocked or watched, once for each item. */
  readonly parameters = new Map<string, JsonObject[]>()
  /** Of the node that is running. */
  scope!: Scope
  /** That node, and what its first try has done. */
  private running!: {readonly node: WorkflowNode; mock?: MockRun; hasParameters?: boolean}

  readonly effects: EffectLog = {
    begin: async (_place, {label}) => (this.staysInside() ? undefined : this.refuse(`would call out (${label})`)),
    startChild: (request) => this.stage.runChild(this, request),
    takeSaved: () => undefined,
    finish() {},
    retract() {},
    async forget() {},
  }

  readonly credentials: Credentials = {
    get: async (node, type) => this.credential(credentialNameOf(node, type)),
    peek: () => undefined,
    update: async (node, type) => this.refuse(`would renew the credential "${credentialNameOf(node, type)}"`),
  }

  constructor(
    private readonly stage: Stage,
    readonly turn: Turn,
  ) {
    this.execution = turn.execution
    this.clock = turn.clock
    this.caller = turn.caller
    this.sandbox = timed(stage.bench.sandbox, turn.clock)
    this.settings = stage.bench.settings.nodes
    this.resources = stage.bench.resources
    this.files = stage.files
    this.log = stage.log
    this.signal = stage.signal
  }

  get isStopped(): boolean {
    return this.signal.aborted
  }

  /** As a case would name the node that is running. */
  get nodeName(): string {
    return this.stage.script.nameOf(this.turn.subject, this.running.node.name)
  }

  get history(): History {
    return this.stage.scratch.historyOf(this.execution.workflowId)
  }

  get memories(): Memories {
    return this.refuse('would read a memory')
  }

  tables(): Promise<Tables> {
    return this.stage.scratch.tables([])
  }

  nodeStarted(scope: Scope): void {
    this.scope = scope
    this.running = {node: scope.node}
    this.stage.nodeStarted(this, scope)
  }

  nodeFinished(): void {}

  async sleepUntil(time: number): Promise<void> {
    this.clock.moveTo(time)
  }

  async staticData(): Promise<JsonObject> {
    return this.stage.staticDataOf(this.turn.subject)
  }

  settleStaticData(): boolean {
    return true
  }

  noteParameters(parameters: JsonObject[]): void {
    const {node, hasParameters} = this.running
    if (hasParameters) return
    this.running.hasParameters = true
    const all = this.parameters.get(node.name) ?? []
    for (const each of parameters) all.push(each)
    this.parameters.set(node.name, all)
  }

  mockOfRun(): MockRun {
    this.running.mock ??= this.stage.script.nextMock(this.turn.subject, this.running.node.name)
    return this.running.mock ?? this.refuse('has used up the runs of its mock', 'Give it more of them.')
  }

  readItems(written: readonly JsonObject[]): Promise<Item[]> {
    return readItems(written, this.files, this.stage.folder).catch((fault) => this.stage.stop(fault))
  }

  /** Stops the case, since the running node needs what nothing stands in for. */
  refuse(need: string, advice = this.adviceFor(this.running.node)): never {
    return this.stage.stop(new Unmocked(this.nodeName, need, advice))
  }

  private adviceFor({name, type, parameters}: WorkflowNode): string {
    const {pinData = {}} = this.turn.subject.plan.definition
    if (Object.hasOwn(pinData, name)) return 'Give it a mock, or use its pinned data with "pinned": true.'
    if (parameters.operation === 'sendAndWait') return 'Give it one of "answers", or a mock.'
    return isTableNode(type) ? 'Give its table among "tables" by name, or give it a mock.' : MOCK_IT
  }

  /** Whether the running node's calls go only to the case's own store. */
  private staysInside(): boolean {
    const {isReplay, given} = this.stage
    const {type, parameters} = this.running.node
    if (isReplay) return false
    if (type === 'n8n-nodes-base.removeDuplicates') return true
    if (!isTableNode(type) || !given.tables) return false
    const {mode, value, cachedResultName} = isJsonObject(parameters.dataTableId)
      ? parameters.dataTableId
      : ({} as JsonObject)
    // With neither an id nor a name here, the table is made up as the node runs.
    return mode === 'name' || !value || Object.hasOwn(given.tables, `${cachedResultName}`)
  }

  private credential(name: string): JsonObject {
    const {credentials = {}} = this.stage.given
    if (Object.hasOwn(credentials, name)) return credentials[name] as JsonObject
    const advice = 'Give it a mock or, if it calls nobody, give the fields among "credentials".'
    return this.refuse(`needs the credential "${name}"`, advice)
  }
}

const isTableNode = (type: string): boolean => type.startsWith('n8n-nodes-base.dataTable')
