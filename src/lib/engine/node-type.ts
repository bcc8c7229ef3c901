import type {Scope} from '../expressions/scope.js'
import type {MaybePromise} from '../support/async.js'
import type {JsonObject} from '../support/json.js'
import type {WorkflowNode} from '../workflow/definition.js'
import type {Item, NodeRun} from '../workflow/items.js'
import type {ExecutionHost, Pause} from './host.js'
import type {Resumable, Trigger} from './trigger.js'

export interface NodeParameters<P> {
  /** The parameters for one item, with defaults. An expression's error is raised when its parameter is read. */
  forItem(index: number): P
}

export interface NodeContext<P> {
  readonly node: WorkflowNode
  /** The first input. */
  readonly items: readonly Item[]
  readonly inputs: readonly (readonly Item[] | null)[]
  readonly parameters: NodeParameters<P>
  readonly runIndex: number
  /** Whether an item that fails should become an error item, rather than fail the node. */
  readonly continueOnFail: boolean
  readonly scope: Scope
  readonly host: ExecutionHost
  /** Evaluates a parameter's text for one item, with further roots such as `$response`. */
  evaluate(expression: string, itemIndex: number, extras?: JsonObject): Promise<unknown>
}

export interface NodeResult {
  readonly outputs: (readonly Item[])[]
  readonly pause?: Pause
  readonly metadata?: NodeRun['metadata']
}

/** A node is data plus one function. The engine resolves expressions, retries and routes errors. */
export interface NodeType<P = unknown> {
  readonly type: string
  readonly versions: readonly number[]
  readonly trigger?: Trigger
  readonly resumable?: Resumable
  /** Says, of each option of this node that baton does not support, what it is. Publishing refuses the node. */
  unsupported?(node: WorkflowNode): string[]
  run(context: NodeContext<P>): MaybePromise<NodeResult>
}

/** The node types that this process can run. Each is loaded on first use. */
export interface NodeCatalogue {
  load(type: string): Promise<NodeType | undefined>
}
