import {createRunExecutionData, type RunExecutionData, type RunStart} from '../../engine/run-object.js'
import type {Queued} from '../../store/execution-row.js'
import type {NewExecution} from '../../store/queries/admission.js'
import {RunEncoder} from '../../store/run-codec.js'
import {PRIORITY} from '../workflows/policy.js'
import type {Version} from '../workflows/versions.js'
import {laneOf} from './queues.js'

/** An execution that is about to be admitted. */
export interface Launch
  extends Pick<NewExecution, 'mode' | 'origin' | 'caller' | 'parent' | 'revision' | 'key' | 'staticData'> {
  readonly version: Version
  readonly run: RunExecutionData
  readonly priority?: number
}

export function rowFor(launch: Launch, owner?: NewExecution['owner']): NewExecution {
  const {version, mode} = launch
  return {
    workflowId: version.workflowId,
    versionId: version.id,
    mode,
    priority: launch.priority ?? (laneOf(mode) === 'unlimited' ? PRIORITY.top : PRIORITY.normal),
    at: Date.now(),
    save: new RunEncoder(launch.run).inline(),
    origin: launch.origin,
    caller: launch.caller,
    parent: launch.parent,
    owner,
    hasFailed: launch.run.resultData.error && true,
    revision: launch.revision,
    key: launch.key,
    staticData: launch.staticData,
  }
}

export function queuedAs(executionId: string, {workflowId, mode, priority}: Omit<NewExecution, 'save'>): Queued {
  return {executionId, workflowId, mode, priority, epoch: 0}
}

/** A run that has failed before its first node, kept so that the refusal shows among the workflow's executions. */
export function refusedRun(start: RunStart, message: string): RunExecutionData {
  const run = createRunExecutionData(start)
  run.resultData.error = {name: 'WorkflowOperationError', message, timestamp: Date.now()}
  return run
}
