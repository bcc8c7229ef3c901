import {messageOf} from '../support/errors.js'
import type {WorkflowNode} from '../workflow/definition.js'
import type {RunError} from '../workflow/items.js'

export interface FailureDetails {
  readonly itemIndex?: number
  /** The parameter's path, such as `options.batchSize`. */
  readonly parameter?: string
  /** More than fits the message, such as what to do about it. */
  readonly description?: string
  readonly httpCode?: string
  readonly cause?: unknown
}

/** A node cannot do what its workflow asks. The engine adds the node's name when it records the failure. */
export class NodeOperationError extends Error {
  override readonly name: string = 'NodeOperationError'
  readonly context: NonNullable<RunError['context']>
  readonly description?: string
  readonly httpCode?: string

  constructor(message: string, {itemIndex, parameter, description, httpCode, cause}: FailureDetails = {}) {
    super(message, cause === undefined ? undefined : {cause})
    this.context = {itemIndex, parameter}
    this.description = description
    this.httpCode = httpCode
  }
}

/** Says on an error where it arose. What the error already says of that stands. */
export function locate(error: unknown, place: NonNullable<RunError['context']>): Error {
  const located: Error & Pick<RunError, 'context'> =
    error instanceof Error ? error : new NodeOperationError(messageOf(error))
  const {itemIndex = place.itemIndex, parameter = place.parameter, runIndex = place.runIndex} = located.context ?? {}
  located.context = {itemIndex, parameter, runIndex}
  return located
}

/** Anything thrown, as it is stored. A `RunError` that is thrown again keeps its fields. */
export function toRunError(error: unknown, node?: WorkflowNode, timestamp = Date.now()): RunError {
  const thrown: Partial<RunError> = typeof error === 'object' && error !== null ? error : {}
  const {itemIndex, runIndex, parameter} = thrown.context ?? {}
  return {
    name: textOf(thrown.name) ?? 'Error',
    message: textOf(thrown.message) ?? messageOf(error),
    description: textOf(thrown.description),
    stack: textOf(thrown.stack),
    timestamp,
    httpCode: textOf(thrown.httpCode),
    node: node ? {name: node.name, type: node.type, typeVersion: node.typeVersion, id: node.id} : thrown.node,
    context: thrown.context && {itemIndex, runIndex, parameter},
  }
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined
}
