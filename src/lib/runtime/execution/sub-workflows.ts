import {randomUUID} from 'node:crypto'
import {NodeOperationError} from '../../engine/errors.js'
import type {ChildRequest, ChildResult} from '../../engine/host.js'
import {isFinal} from '../../store/execution-row.js'
import {patiently} from '../../store/patience.js'
import {childResultAt} from '../../store/queries/effects.js'
import {find, load} from '../../store/queries/executions.js'
import {assertRetryable, newestAttempt} from '../../store/queries/retries.js'
import {addVersion, findWorkflow} from '../../store/queries/workflows.js'
import type {Admission} from '../admission/admission.js'
import {continueFrom, editedNodes} from '../admission/continuing.js'
import {type Assignment, briefKey, type Launch} from '../admission/launch.js'
import {childStartOf} from '../admission/starts.js'
import type {Throttle} from '../admission/throttle.js'
import type {Deployment, Revision} from '../workflows/deployment.js'
import {type Version, type Versions, versionRowOf} from '../workflows/versions.js'
import type {ActiveExecution, AwaitedBy} from './active-execution.js'
import type {ChildCall} from './effects.js'
import {awaitQueuedChild, type QueuedChildParts} from './queued-child.js'
import {stopped} from './stop.js'

export interface SubWorkflowParts extends QueuedChildParts {
  readonly throttle: Throttle
  readonly deployment: Deployment
  readonly versions: Versions
  readonly admission: Admission
}

/** Starts the sub-workflows of running executions. An awaited child runs in this process, on its parent's slot. */
export class SubWorkflows {
  constructor(
    private readonly parts: SubWorkflowParts,
    private readonly execute: (assignment: Assignment, awaitedBy: AwaitedBy) => Promise<ChildResult>,
  ) {}

  async start(parent: ActiveExecution, call: ChildCall): Promise<ChildResult> {
    const {deployment, database} = this.parts
    const {place = '', unfinishedChild} = call
    const awaitedBy = {parent, isOneOfMany: call.isOneOfMany}
    const earlier = unfinishedChild ? await patiently(() => database.read(() => find(unfinishedChild))) : undefined
    // A child of this very execution has outlived a loss, and goes on under its own id.
    if (earlier?.parentId === parent.execution.id) {
      return awaitQueuedChild({executionId: earlier.id, workflowId: earlier.workflowId}, place, awaitedBy, this.parts)
    }
    // It may have ended since, and not been saved.
    const left =
      unfinishedChild && (await patiently(() => database.read(() => childResultAt(parent.execution.id, place))))
    if (left) return left
    const launching = async (revision: Revision): Promise<Launch> => {
      const launch = await patiently(() => this.launchFor(parent, call, revision))
      parent.stop.throwIfRequested()
      return launch
    }
    if (!call.awaited) return deployment.attempt(async (revision) => this.startDetached(await launching(revision)))
    const {link, child} = await deployment.attempt(async (revision) => {
      const launch = await launching(revision)
      const child = await this.parts.admission.startAwaited(launch, parent.assignment)
      return {child, link: {executionId: child?.id ?? '', workflowId: launch.version.workflowId}}
    })
    if (!child) {
      parent.stop.request('withdrawn')
      throw stopped()
    }
    if (child.failure) return {status: 'error', link, error: child.failure}
    if (child.assignment) return this.execute(child.assignment, awaitedBy)
    return awaitQueuedChild(link, place, awaitedBy, this.parts)
  }

  private async launchFor(parent: ActiveExecution, call: ChildCall, revision: Revision): Promise<Launch> {
    const version = await this.versionFor(parent, call, revision)
    const {id, workflowId} = parent.execution
    const {isTrial, handlers, depth = 0, limitedAbove = []} = parent.assignment.origin ?? {}
    const above = this.parts.throttle.limits(workflowId) ? [...new Set([...limitedAbove, workflowId])] : limitedAbove
    const launch: Launch = {
      version,
      revision,
      mode: 'integrated',
      start: childStartOf(version, call.items, {executionId: id, workflowId, shouldResume: call.awaited}),
      origin: {
        isTrial,
        depth: depth + 1,
        handlers,
        childKey: call.place,
        limitedAbove: call.awaited && above.length > 0 ? above : undefined,
      },
      parent: {id, relation: call.awaited ? 'awaited' : 'detached'},
      cause: parent.trace?.ids,
      parentsRecovery: call.awaited ? (parent.assignment.recovery ?? 'off') : undefined,
    }
    return call.unfinishedChild ? this.continuing(launch, call.unfinishedChild) : launch
  }

  /** The child goes on with the current version, if that has the nodes that are due. One that is gone starts afresh. */
  private async continuing(launch: Launch, unfinishedChild: string): Promise<Launch> {
    const {database, versions} = this.parts
    const last = await database.read(() => newestAttempt(unfinishedChild))
    const loaded = last && (await database.read(() => load(last.id)))
    if (!loaded || loaded.row.workflowId !== launch.version.workflowId) return launch
    const {id, status} = loaded.row
    const {executionData, resultData} = loaded.run
    if (!isFinal(status)) throw new NodeOperationError(`The sub-workflow is already being continued as execution ${id}`)
    // An attempt that has succeeded may not have been saved.
    if (status !== 'success') await database.read(() => assertRetryable(id, last.firstAttempt))
    const due = executionData.nodeExecutionStack
    if (due.length === 0 && resultData.error) {
      throw new NodeOperationError(resultData.error.message, {description: `It failed in execution ${id}.`})
    }
    const before = await versions.get(last.versionId)
    const version = due.every(({node}) => launch.version.plan.nodes.has(node)) ? launch.version : before
    return {...launch, version, continued: continueFrom(loaded, last.firstAttempt, editedNodes(before, version))}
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
