import {randomUUID} from 'node:crypto'
import {NodeOperationError} from '../../engine/errors.js'
import type {ChildRequest, ChildResult} from '../../engine/host.js'
import type {Database} from '../../store/database.js'
import {patiently} from '../../store/patience.js'
import {addVersion, findWorkflow} from '../../store/queries/workflows.js'
import type {Clock} from '../../support/clock.js'
import type {Admission} from '../admission/admission.js'
import {type Assignment, briefKey, type Launch} from '../admission/launch.js'
import {childStartOf} from '../admission/starts.js'
import type {Deployment, Revision} from '../workflows/deployment.js'
import {type Version, type Versions, versionRowOf} from '../workflows/versions.js'
import type {ActiveExecution, AwaitedBy} from './active-execution.js'
import {stopped} from './stop.js'

export interface SubWorkflowParts {
  readonly database: Database
  readonly deployment: Deployment
  readonly versions: Versions
  readonly admission: Admission
  readonly clock: Clock
}

/** Starts the sub-workflows of running executions. An awaited child runs in this process, on its parent's slot. */
export class SubWorkflows {
  constructor(
    private readonly parts: SubWorkflowParts,
    private readonly execute: (assignment: Assignment, awaitedBy: AwaitedBy) => Promise<ChildResult>,
  ) {}

  /** `place` is where an awaited child's result goes among its parent's effects. */
  start(parent: ActiveExecution, request: ChildRequest, place: string | undefined): Promise<ChildResult> {
    return this.parts.deployment.attempt(async (revision) => {
      const version = await patiently(() => this.versionFor(parent, request, revision))
      parent.stop.throwIfRequested()
      const {id, workflowId} = parent.execution
      const {isTrial, handlers, depth = 0} = parent.assignment.origin ?? {}
      const launch: Launch = {
        version,
        revision,
        mode: 'integrated',
        start: childStartOf(version, request.items, {executionId: id, workflowId, shouldResume: request.awaited}),
        origin: {isTrial, depth: depth + 1, handlers, childKey: place},
        parent: {id, relation: request.awaited ? 'awaited' : 'detached'},
      }
      return request.awaited ? this.runAwaited(launch, parent, request) : this.startDetached(launch)
    })
  }

  private async runAwaited(launch: Launch, parent: ActiveExecution, {isOneOfMany}: ChildRequest): Promise<ChildResult> {
    const child = await this.parts.admission.startAwaited(launch, parent.assignment)
    if (!child) {
      parent.stop.request('withdrawn')
      throw stopped()
    }
    const {error} = child.run.resultData
    if (!error) return this.execute(child, {parent, isOneOfMany})
    return {status: 'error', link: {executionId: child.id, workflowId: launch.version.workflowId}, error}
  }

  private async startDetached(launch: Launch): Promise<ChildResult> {
    const {admission, clock} = this.parts
    const {id, failure} = await admission.start({...launch, key: briefKey(`child:${randomUUID()}`, clock)})
    const link = {executionId: id, workflowId: launch.version.workflowId}
    return failure ? {status: 'error', link, error: failure} : {status: 'started', link}
  }

  private async versionFor(parent: ActiveExecution, {workflow}: ChildRequest, revision: Revision): Promise<Version> {
    const {database, deployment, versions, clock} = this.parts
    if ('definition' in workflow) {
      // An inline workflow has no record of its own, so it is a version of its caller's.
      const row = versionRowOf(parent.execution.workflowId, workflow.definition, clock.now())
      await database.writePatiently(() => addVersion(row))
      return versions.of(row)
    }
    const isTrial = parent.assignment.origin?.isTrial
    const published = isTrial ? undefined : revision.publishedVersion(workflow.id)
    if (published) return published
    const stored = await database.read(() => findWorkflow(workflow.id))
    if (stored && isTrial) return versions.get(stored.versionId)
    await deployment.confirm(revision)
    throw new NodeOperationError(
      stored ? `Workflow "${stored.name}" (${stored.id}) is not published` : `Workflow ${workflow.id} does not exist`,
      {parameter: 'workflowId'},
    )
  }
}
