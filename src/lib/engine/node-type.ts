import type {ZodType} from 'zod'
import type {Scope} from '../expressions/scope.js'
import type {MaybePromise} from '../support/async.js'
import type {JsonObject} from '../support/json.js'
import type {WorkflowNode} from '../workflow/definition.js'
import type {Item, NodeRun} from '../workflow/items.js'
import type {ChatReply} from './chat.js'
import type {NodeEffects} from './effects.js'
import type {ExecutionHost, Pause} from './host.js'
import type {SubNodeCall, SubNodes} from './sub-nodes.js'
import type {TableReference} from './tables.js'
import type {Tool} from './tool.js'
import type {Resumable, Trigger} from './trigger.js'

export interface NodeParameters<P> {
  /** The parameters for one item, with defaults. An expression's error is raised when its parameter is read. */
  forItem(index: number): P
}

export interface NodeContext<P> {
  readonly node: WorkflowNode
  /** The first input. Each item's `pairedItem` points at itself, so passing it on keeps its lineage. */
  readonly items: readonly Item[]
  readonly inputs: readonly (readonly Item[] | null)[]
  readonly parameters: NodeParameters<P>
  readonly runIndex: number
  /** Whether an item that fails should become an error item, rather than fail the node. */
  readonly continueOnFail: boolean
  readonly scope: Scope
  readonly host: ExecutionHost
  /** Every call to the outside world goes through this. */
  readonly effects: NodeEffects
  readonly subNodes: Omit<SubNodes, 'untilIdle'>
  /** Set when the node runs again because its chat has answered. */
  readonly reply?: ChatReply
  /** What the node keeps between its runs, to be changed in place. Every save writes it, so it must not hold items. */
  state(): JsonObject
  /** Evaluates a parameter's text for one item, with further roots such as `$response`. */
  evaluate(expression: string, itemIndex: number, extras?: JsonObject): Promise<unknown>
}

export interface NodeResult {
  readonly outputs: (readonly Item[])[]
  /** Stands in for `Ports.outputs` where only running the node tells it. */
  readonly outputCount?: number
  readonly pause?: Pause
  /** A sub-node to run once this run is recorded. Nobody awaits it, so its failure is the execution's. */
  readonly next?: SubNodeCall
  /** Ends the branch without a trace: nothing is recorded. */
  readonly leavesNoRun?: boolean
  readonly metadata?: NodeRun['metadata']
}

export interface Ports {
  readonly inputs: number
  /** Without the error output, which the engine adds after these. */
  readonly outputs: number
  /** The inputs without which the node does not run. By default, any one input is enough. */
  readonly requiredInputs?: readonly number[]
}

/** What a node will look for in its instance, as far as that is known before a run. */
export interface NodeNeeds {
  /** By default, all that it names. The editor leaves those of an earlier choice in the node. */
  readonly credentialTypes?: readonly string[]
  readonly table?: TableReference
  /** The name of a table that it creates, and that therefore need not exist yet. */
  readonly makesTable?: string
}

/** A node is data plus one function. The engine resolves expressions, retries and routes errors. */
export interface NodeType<P = unknown> {
  readonly type: string
  readonly versions: readonly number[]
  /** Set on a type that comes from a package. */
  readonly isHosted?: boolean
  readonly trigger?: Trigger
  readonly tool?: Tool
  readonly resumable?: Resumable
  /**
   * Parameters that reach the node as they were written, even if they look like expressions. Each is a path with dots
   * and without list indexes, such as `options.pagination`, and covers everything below it.
   */
  readonly verbatim?: readonly string[]
  /** Set by a node that only ever asks for item 0's parameters, so that no others are evaluated. */
  readonly readsParametersOnce?: boolean
  /** Set by a node that does little before it ends or begins an effect. The node before it can share its commit. */
  readonly isBrief?: boolean
  /** Set by a node that does nothing but answer the execution's caller. */
  readonly onlyResponds?: boolean
  /** Rewrites the parameters once, before they are compiled: to put an old version's into a newer one's shape, say. */
  translate?(node: WorkflowNode): JsonObject
  /** The parameters with their defaults, as `$parameter` shows them, where `schema` does not give those. */
  written?(node: WorkflowNode): JsonObject
  /** Checks parameters and fills in defaults. Without it, the node gets them as they are. */
  schema?(version: number): ZodType<P> | undefined
  /** One input and one output, unless this says otherwise. */
  ports?(node: WorkflowNode): Partial<Ports>
  /** Says what the author left unfinished, such as a required field. An execution that can reach the node fails at once. */
  issues?(node: WorkflowNode): string[]
  /** Says, of each option of this node that baton does not support, what it is. Publishing refuses the node. */
  unsupported?(node: WorkflowNode): MaybePromise<string[]>
  /** The id of the stored workflow that this node calls, if it is known before a run. It must be published first. */
  callee?(node: WorkflowNode): string | undefined
  /** A deploy checks that these exist. */
  needs?(node: WorkflowNode): NodeNeeds
  /** Reads the parameters that a run would read for an item, and calls nobody. A mock thus learns which are hidden. */
  rehearse?(parameters: P, item: Item, node: WorkflowNode): unknown
  run(context: NodeContext<P>): MaybePromise<NodeResult>
}

/** The node types that this process can run. Each is loaded on first use. */
export interface NodeCatalogue {
  load(type: string): Promise<NodeType | undefined>
  /** Why `load` gives nothing for this type, or what would bring it. */
  explainAbsence?(type: string): Promise<string | undefined>
}
