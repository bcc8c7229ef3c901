import {randomUUID} from 'node:crypto'
import {NodeOperationError} from '../../engine/errors.js'
import type {ChildRequest, ChildResult} from '../../engine/host.js'
import {createRunExecutionData, type RunStart} from '../../engine/run-object.js'
import {patiently} from '../../store/patience.js'
import {admit, admittingChild} from '../../store/queries/admission.js'
import {addVersion, findWorkflow} from '../../store/queries/workflows.js'
import {RunEncoder} from '../../store/run-codec.js'
import {type Launch, queuedAs, refusedRun, rowFor} from '../admission/launch.js'
import type {Services} from '../services.js'
import type {Revision} from '../workflows/deployment.js'
import {callRefusal} from '../workflows/policy.js'
import {type Version, versionRowOf} from '../workflows/versions.js'
import {type ActiveExecution, type Assignment, stopped} from './active-execution.js'

/** A detached child's key only has to outlast the retries of its own admission. */
const DETACHED_KEY_MS = 3_600_000

/** Starts the sub-workflows of running executions. An awaited child runs in this process, on its parent's slot. */
export class SubWorkflows {
  constructor(
    private readonly services: Services,
    private readonly execute: (assignment: Assignment) => Promise<ChildResult>,
  ) {}

  async start(parent: ActiveExecution, request: ChildRequest): Promise<ChildResult> {
    const stored = parent.childResults?.get(request.key)
    // Taken only once, so that a node which retries a failed child starts a new one.
    if (stored && parent.childResults?.delete(request.key)) return stored
    if (!request.awaited) await parent.checkpoint()
    const {database, deployment, dispatcher, owner} = this.services
    const {launch, row, id} = await deployment.attempt(async (snapshot) => {
      const version = await patiently(() => this.versionFor(parent, request, snapshot))
      if (version === 'stale') return version
      if (parent.isStopped) throw stopped()
      const launch = this.launchOf(parent, request, version, snapshot)
      const row = rowFor(launch, request.awaited && !launch.run.resultData.error ? owner : undefined)
      const admitting = request.awaited ? admittingChild(row, parent.assignment) : () => admit(row)
      const admission = await database.writePatiently(admitting)
      if (admission === 'orphan') {
        parent.stop('withdrawn')
        throw stopped()
      }
      return admission === 'stale' ? admission : {launch, row, id: admission.id}
    })
    const link = {executionId: id, workflowId: row.workflowId}
    const {error} = launch.run.resultData
    if (error) return {status: 'error', link, error}
    if (!request.awaited) {
      dispatcher.dispatch(queuedAs(id, row))
      return {status: 'started', link}
    }
    const {mode, version, run, origin} = launch
    const awaitedBy = {parent, isOneOfMany: request.isOneOfMany}
    const encoder = new RunEncoder(run)
    const hadChildren = parent.mayHaveChildren
    parent.mayHaveChildren = true
    const result = await this.execute({
      id,
      epoch: 0,
      mode,
      version,
      run,
      encoder,
      spentMs: 0,
      origin,
      parent: launch.parent,
      awaitedBy,
    })
    // A lone child that simply returned has left nothing behind.
    if (result.status === 'success' && !request.isOneOfMany) parent.mayHaveChildren = hadChildren
    return result
  }

  private async versionFor(
    parent: ActiveExecution,
    {workflow}: ChildRequest,
    snapshot: Revision,
  ): Promise<Version | 'stale'> {
    const {database, deployment, versions} = this.services
    if ('definition' in workflow) {
      // An inline workflow has no record of its own, so it is a version of its caller's.
      const row = versionRowOf(parent.execution.workflowId, workflow.definition)
      await database.writePatiently(() => addVersion(row))
      return versions.of(row)
    }
    const isTrial = parent.assignment.origin?.isTrial
    const published = isTrial ? undefined : snapshot.publishedVersion(workflow.id)
    if (published) return published
    const stored = await database.read(() => findWorkflow(workflow.id))
    if (stored && isTrial) return versions.get(stored.versionId)
    if (await deployment.isStale(snapshot)) return 'stale'
    throw new NodeOperationError(
      stored ? `Workflow "${stored.name}" (${stored.id}) is not published` : `Workflow ${workflow.id} does not exist`,
      {parameter: 'workflowId'},
    )
  }

  private launchOf(parent: ActiveExecution, request: ChildRequest, version: Version, {revision}: Revision): Launch {
    const {executions} = this.services.settings
    const {id, workflowId} = parent.execution
    const {isTrial, handlers, depth: parentsDepth = 0} = parent.assignment.origin ?? {}
    const depth = parentsDepth + 1
    if (depth > executions.maxDepth) {
      throw new NodeOperationError(`Sub-workflows are nested more than ${executions.maxDepth} deep`, {
        description: 'A workflow may be calling itself without end. BATON_MAX_SUBWORKFLOW_DEPTH sets the limit.',
      })
    }
    version.assertRunnable()
    const trigger = version.triggersOf('subWorkflow')[0] ?? version.triggersOf('manual')[0]
    if (!trigger) throw new NodeOperationError(`Workflow "${version.definition.name}" has no Execute Workflow Trigger`)
    const start: RunStart = {
      node: trigger.planned.node.name,
      items: [[...request.items]],
      parentExecution: {executionId: id, workflowId, shouldResume: request.awaited},
    }
    const refusal = callRefusal(version, workflowId, executions)
    return {
      version,
      revision,
      mode: 'integrated',
      run: refusal ? refusedRun(start, refusal) : createRunExecutionData(start),
      origin: {isTrial, depth, handlers, childKey: request.awaited ? request.key : undefined},
      parent: {id, relation: request.awaited ? 'awaited' : 'detached'},
      key: request.awaited ? undefined : {name: `child:${randomUUID()}`, expiresAt: Date.now() + DETACHED_KEY_MS},
    }
  }
}
