import type {RunStart} from '../../engine/run-object.js'
import type {Origin} from '../../store/execution-row.js'
import type {NewExecution} from '../../store/queries/admission.js'
import type {JsonObject} from '../../support/json.js'
import type {Logger} from '../../support/log.js'
import type {ExecutionMode, RunError} from '../../workflow/items.js'
import type {Admission} from '../admission/admission.js'
import type {Launch} from '../admission/launch.js'
import type {Deployment} from '../workflows/deployment.js'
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

export interface ErrorWorkflowParts {
  readonly deployment: Deployment
  readonly admission: Admission
  readonly log: Logger
  readonly publicUrl: string
}

/** Works out what follows from a failure. */
export class ErrorWorkflows {
  constructor(private readonly parts: ErrorWorkflowParts) {}

  /** The run of the error workflow, to be committed by the transaction that ends the failed execution. */
  async rowFor(failure: Failure): Promise<NewExecution | undefined> {
    const launch = await this.launchFor(failure)
    return launch && this.parts.admission.rowOf(launch)
  }

  /** For a failure that has been committed already. */
  async start(failure: Failure): Promise<void> {
    const launch = await this.launchFor(failure)
    if (launch) await this.parts.admission.start(launch)
  }

  private async launchFor(failure: Failure): Promise<Launch | undefined> {
    const {deployment, log, publicUrl} = this.parts
    const {id, version, origin} = failure
    const {handlers = [], isTrial} = origin ?? {}
    const handlerId = handlerOf(version)
    if (!handlerId || isTrial || handlers.includes(handlerId)) return undefined
    const handler = await (await deployment.refresh()).publishedVersion(handlerId)
    const [trigger] = handler?.triggersOf('error') ?? []
    if (!handler || !trigger) {
      const why = handler ? 'has no Error Trigger' : 'is not published'
      log.warn(`The error workflow ${handlerId} ${why}, so it does not run.`, {executionId: id})
      return undefined
    }
    const start: RunStart = {
      node: trigger.planned.node.name,
      items: [[{json: report(failure, publicUrl)}]],
      parentExecution: {executionId: id, workflowId: version.workflowId, shouldResume: false},
    }
    const chain = {handlers: [...handlers, handlerId]}
    return {
      version: handler,
      mode: 'error',
      start,
      origin: chain,
      cause: origin?.trace,
      parent: {id, relation: 'error'},
    }
  }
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
