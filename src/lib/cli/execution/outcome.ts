import {lastOutput} from '../../engine/run-state.js'
import type {JsonObject} from '../../support/json.js'
import type {Execution} from '../api/client.js'

/** The `json` of the last node's items. */
export function outputOf({data}: Execution): JsonObject[] {
  return lastOutput(data).map(({json}) => json)
}

/** The node that is running or waiting, or that the execution did not get past. */
export function currentNode({data, status}: Execution): string | undefined {
  return status === 'success' ? undefined : data.executionData.nodeExecutionStack[0]?.node
}

/** Why an execution ended badly, if it did. */
export function failureOf(execution: Execution): string | undefined {
  const {id, status, data} = execution
  const {error, lastNodeExecuted} = data.resultData
  if (status === 'crashed' || status === 'canceled') return `Execution ${id} ended as ${status}: ${error?.message}`
  return error && `Node "${error.node?.name ?? lastNodeExecuted}" failed: ${error.message}`
}
