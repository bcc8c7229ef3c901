import type {CallerPolicy} from '../config/executions.js'
import type {JsonObject} from '../support/json.js'
import type {Item} from './items.js'

export interface WorkflowNode {
  readonly id?: string
  readonly name: string
  readonly type: string
  readonly typeVersion: number
  readonly position: readonly [x: number, y: number]
  readonly parameters: JsonObject
  /** By credential type. Without an id, the credential is found by its name. */
  readonly credentials?: Readonly<Record<string, {readonly id?: string | null; readonly name?: string}>>
  readonly webhookId?: string
  readonly disabled?: boolean
  readonly onError?: 'stopWorkflow' | 'continueRegularOutput' | 'continueErrorOutput'
  readonly continueOnFail?: boolean
  readonly retryOnFail?: boolean
  readonly maxTries?: number
  readonly waitBetweenTries?: number
  readonly executeOnce?: boolean
  readonly alwaysOutputData?: boolean
}

export interface Connection {
  readonly node: string
  readonly type: string
  readonly index: number
}

/** By source node, then by kind (`main`, `ai_tool`), then by output. */
export type Connections = Readonly<Record<string, Readonly<Record<string, readonly (readonly Connection[] | null)[]>>>>

export interface WorkflowSettings {
  readonly executionOrder?: string
  readonly timezone?: string
  readonly errorWorkflow?: string
  readonly callerPolicy?: CallerPolicy
  /** Workflow ids, separated by commas. */
  readonly callerIds?: string
  /** In seconds; -1 for none. */
  readonly executionTimeout?: number
  readonly saveDataSuccessExecution?: 'all' | 'none' | 'DEFAULT'
  readonly saveDataErrorExecution?: 'all' | 'none' | 'DEFAULT'
  readonly saveManualExecutions?: boolean | 'DEFAULT'
  readonly saveExecutionProgress?: boolean | 'DEFAULT'
}

/** What one immutable version of a workflow holds. */
export interface WorkflowDefinition {
  readonly name: string
  readonly nodes: readonly WorkflowNode[]
  readonly connections: Connections
  readonly settings: WorkflowSettings
  readonly pinData?: Readonly<Record<string, Item[]>>
}

/** What the node calls its credential of this type, for messages. */
export function credentialNameOf({credentials}: WorkflowNode, type: string): string {
  return credentials?.[type]?.name ?? credentials?.[type]?.id ?? type
}

/** A reason why a workflow cannot run here. */
export interface Problem {
  /** Null when the problem is the workflow's as a whole. */
  readonly node: string | null
  readonly code: string
  readonly message: string
}
