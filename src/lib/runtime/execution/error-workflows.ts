import {createRunExecutionData, type RunStart} from '../../engine/run-object.js'
import type {Origin} from '../../store/execution-row.js'
import type {NewExecution} from '../../store/queries/admission.js'
import type {JsonObject} from '../../support/json.js'
import type {ExecutionMode, RunError} from '../../workflow/items.js'
import {refusedRun, rowFor} from '../admission/launch.js'
import type {Services} from '../services.js'
import {callRefusal} from '../workflows/policy.js'
import type {Version} from '../workflows/versions.js'

export interface Failure {
  readonly id: string
  readonly mode: ExecutionMode
  readonly version: Version
  readonly origin?: Origin
  readonly retryOf?: string
  readonly error: RunError
  readonly lastNodeExecuted?: string
}

/** The run of the error workflow for a failed execution, to be admitted by the transaction that ends that one. */
export async function errorRunFor(failure: Failure, services: Services): Promise<NewExecution | undefined> {
  const {id, version, origin} = failure
  const {handlers = [], isTrial} = origin ?? {}
  const handlerId = handlerOf(version)
  if (!handlerId || isTrial || handlers.includes(handlerId)) return undefined
  const handler = await (await services.deployment.refresh()).publishedVersion(handlerId)
  const [trigger] = handler?.triggersOf('error') ?? []
  if (!handler || !trigger) {
    const why = handler ? 'has no Error Trigger' : 'is not published'
    services.log.warn(`The error workflow ${handlerId} ${why}, so it does not run.`, {executionId: id})
    return undefined
  }
  const start: RunStart = {
    node: trigger.planned.node.name,
    items: [[{json: report(failure, services.settings.http.publicUrl)}]],
    parentExecution: {executionId: id, workflowId: version.workflowId, shouldResume: false},
  }
  const refusal = callRefusal(handler, version.workflowId, services.settings.executions)
  return rowFor({
    version: handler,
    mode: 'error',
    run: refusal ? refusedRun(start, refusal) : createRunExecutionData(start),
    origin: {handlers: [...handlers, handlerId]},
    parent: {id, relation: 'error'},
  })
}

/** A workflow that names no handler, but has an Error Trigger, is its own. */
function handlerOf(version: Version): string | undefined {
  const named = version.definition.settings.errorWorkflow
  if (named && named !== 'DEFAULT') return named
  return version.triggersOf('error').length > 0 ? version.workflowId : undefined
}

function report({id, mode, version, retryOf, error, lastNodeExecuted}: Failure, publicUrl: string): JsonObject {
  const {workflowId, definition} = version
  const url = `${publicUrl}/workflow/${workflowId}/executions/${id}`
  const execution = {id, url, retryOf, error, lastNodeExecuted, mode}
  return JSON.parse(JSON.stringify({execution, workflow: {id: workflowId, name: definition.name}}))
}
