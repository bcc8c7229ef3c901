import {setImmediate as nextTurn} from 'node:timers/promises'
import type {ExecutionSettings} from '../../config/executions.js'
import {toRunError} from '../../engine/errors.js'
import type {ChildResult, Pause, RunOutcome} from '../../engine/host.js'
import {patiently} from '../../store/patience.js'
import {childResultText} from '../../store/queries/effects.js'
import {type Ending, end} from '../../store/queries/ending.js'
import {find} from '../../store/queries/executions.js'
import {summaryOf} from '../../store/queries/failures.js'
import {checkpoint, pause} from '../../store/queries/progress.js'
import type {Save} from '../../store/run-codec.js'
import {messageOf} from '../../support/errors.js'
import {Roster} from '../../support/roster.js'
import type {RunError} from '../../workflow/items.js'
import type {Assignment} from '../admission/launch.js'
import {isSaved} from '../workflows/settings.js'
import {ActiveExecution, type AwaitedBy, type ExecutionParts} from './active-execution.js'
import {childOutput} from './child-output.js'
import type {Endings} from './endings.js'
import type {ErrorWorkflows} from './error-workflows.js'
import {type SubWorkflowParts, SubWorkflows} from './sub-workflows.js'

const LONG_RUN_MS = 10
const TIMED_OUT: RunError = {name: 'TimeoutExecutionCancelledError', message: 'The execution timed out'}
const STOPPED: RunError = {name: 'ExecutionCancelledError', message: 'The execution was stopped'}

export interface ExecutorParts extends Omit<ExecutionParts, 'startChild'>, SubWorkflowParts {
  readonly settings: ExecutionSettings
  readonly endings: Endings
  readonly errorWorkflows: ErrorWorkflows
}

/** Runs the executions that this process owns, and commits how each one left the loop. */
export class Executor {
  readonly active = new Roster<string, ActiveExecution>()
  private readonly shared: ExecutionParts

  constructor(private readonly parts: ExecutorParts) {
    const subWorkflows = new SubWorkflows(parts, (assignment, awaitedBy) => this.execute(assignment, awaitedBy))
    this.shared = {...parts, startChild: (parent, call) => subWorkflows.start(parent, call)}
    parts.messages.on('abort-job', ({executionId}) => this.active.get(executionId)?.stop.request('withdrawn'))
    parts.messages.on('watch-job', ({executionId}) => this.active.get(executionId)?.watch())
  }

  /** Resolves after the commit, to what an awaiting parent would be told. It never rejects. */
  async execute(assignment: Assignment, awaitedBy?: AwaitedBy): Promise<ChildResult> {
    const execution = new ActiveExecution(assignment, this.shared, awaitedBy)
    const {stop, progress} = execution
    this.active.set(assignment.id, execution)
    void execution.observe?.({type: assignment.wake ? 'resumed' : 'started', ...execution.observed})
    try {
      const outcome = await execution.run()
      // A stop does not wait for a save, but what is written next must.
      if (progress.isSaving && stop.reason !== 'abandoned') {
        await progress.untilSaved()
        // The loop has yet to record a node whose result that save committed with its static data.
        await nextTurn()
      }
      // A long run is slow to serialize too, and a response that it has given must not wait for that.
      if (execution.relay && execution.elapsedMs > LONG_RUN_MS) await nextTurn()
      if (stop.reason && stop.reason !== 'timeout') return await this.letGo(execution)
      if (outcome.status === 'waiting') return await this.commitPause(execution, outcome.pause)
      return await this.commitEnd(execution, outcome, assignment.encoder.inline())
    } catch (error) {
      return await this.commitFault(execution, error)
    } finally {
      void execution.observe?.({type: 'let-go', isAbandoned: stop.reason === 'abandoned'})
      if (this.active.get(assignment.id) === execution) this.active.delete(assignment.id)
      this.parts.throttle.reconsider(assignment.version.workflowId)
    }
  }

  /** Whoever took the row away has told the caller and the parent. */
  private async letGo(execution: ActiveExecution): Promise<ChildResult> {
    const {assignment, stop, progress} = execution
    if (stop.reason === 'withdrawn') {
      const [save, {effects}] = [assignment.encoder.inline(), progress.takeSideChanges()]
      await this.parts.database.writePatiently(() => checkpoint(assignment, save, {effects}))
    }
    return failed(execution, STOPPED)
  }

  private async commitPause(execution: ActiveExecution, why: Pause): Promise<ChildResult> {
    const {database, queues, clock} = this.parts
    const {id, epoch, run, encoder, recovery, parent} = execution.assignment
    const recoveredParent = recovery && !execution.awaitedBy && parent?.relation === 'awaited' ? parent.id : undefined
    const spentMs = execution.assignment.spentMs + Math.round(execution.elapsedMs)
    const sideChanges = execution.progress.takeSideChanges()
    const pausing = {
      id,
      epoch,
      at: clock.now(),
      pause: why,
      spentMs,
      recoveredParent,
      save: encoder.next(),
      ...sideChanges,
    }
    await execution.observe?.({type: 'committing'})
    const paused = await database.writePatiently(() => pause(pausing))
    if (paused) void execution.observe?.({type: 'waiting', ...execution.observed})
    if (paused?.woken) queues.enqueue(paused.woken)
    if (paused) await execution.relay?.finish({executionId: id, status: 'waiting', run})
    return {status: 'waiting', link: linkOf(execution)}
  }

  private async commitEnd(
    execution: ActiveExecution,
    outcome: Exclude<RunOutcome, {status: 'waiting'}>,
    save: Save | undefined,
  ): Promise<ChildResult> {
    const {database, endings, errorWorkflows, settings, clock, log} = this.parts
    const {awaitedBy} = execution
    const {id, epoch, mode, version, run, origin, parent, firstAttempt} = execution.assignment
    const {status} = outcome
    const error = outcome.status === 'error' ? outcome.error : status === 'canceled' ? TIMED_OUT : undefined
    const outputs = !error && parent?.relation === 'awaited' ? childOutput(run, version) : []
    const result: ChildResult = error ? failed(execution, error) : {status: 'success', link: linkOf(execution), outputs}
    const retryOf = parent?.relation === 'retry' ? parent.id : undefined
    const place = !awaitedBy || awaitedBy.parent.effects.needsResultOf(awaitedBy) ? origin?.childKey : undefined
    const {lastNodeExecuted} = run.resultData
    const {staticData, effects} = execution.progress.takeSideChanges()
    // Without it, the next retry would go on from an earlier attempt, and repeat what this one has finished.
    const isNeeded = firstAttempt !== undefined && status === 'error'
    const [at, durationMs] = [clock.now(), execution.assignment.spentMs + execution.elapsedMs]
    const ending: Ending = {
      id,
      epoch,
      from: 'running',
      status,
      at,
      workflowId: version.workflowId,
      durationMs,
      runData: run.resultData.runData,
      attemptedAt: firstAttempt === undefined ? undefined : Math.floor(at - durationMs) - 1,
      save,
      error: save && status === 'error' ? undefined : error,
      discard: !isNeeded && !isSaved(status, origin, version.definition.settings, settings),
      staticData,
      effects,
      errorRun:
        error &&
        (await patiently(() => errorWorkflows.rowFor({id, mode, version, origin, retryOf, error, lastNodeExecuted}))),
      toParent: parent && place ? {id: parent.id, place, result: childResultText(result), wake: !awaitedBy} : undefined,
      mayHaveChildren: execution.mayHaveChildren,
      firstAttempt,
      failure: error && summaryOf(error, lastNodeExecuted),
    }
    if (execution.observe) await execution.observe({type: 'committing', unsaved: ending.discard ? status : undefined})
    const followUps = await database.writePatiently((sheet) => end(ending, sheet))
    if (followUps) endings.announce(followUps)
    else if (!(await this.wasCommitted(ending))) return failed(execution, STOPPED)
    if (error) {
      const workflow = {workflowId: version.workflowId, workflowName: version.definition.name}
      log.warn(`Execution failed: ${error.message}`, {executionId: id, ...workflow, node: lastNodeExecuted})
    }
    void execution.observe?.({type: 'ended', ...execution.observed, status, durationMs: execution.elapsedMs})
    await execution.relay?.finish({executionId: id, status, run})
    return result
  }

  /** An ending that changed nothing either came second, or is the repeat of a commit whose answer was lost. */
  private async wasCommitted({id, status, discard}: Ending): Promise<boolean> {
    const row = await patiently(() => this.parts.database.read(() => find(id)))
    return row ? row.status === status : discard
  }

  /** For a run object that cannot be saved, or a bug in baton. If even this fails, reconciling finds the row. */
  private async commitFault(execution: ActiveExecution, fault: unknown): Promise<ChildResult> {
    const {log} = this.parts
    const executionId = execution.assignment.id
    const error = {...toRunError(fault), message: `The execution could not be completed: ${messageOf(fault)}`}
    if (execution.stop.reason === 'abandoned') return failed(execution, error)
    log.error(error.message, {executionId, stack: error.stack})
    execution.stop.request('withdrawn')
    execution.progress.keepDroppedEffects()
    return this.commitEnd(execution, {status: 'error', error}, undefined).catch((again) => {
      log.error(`Its failure could not be saved: ${messageOf(again)}`, {executionId})
      return failed(execution, error)
    })
  }
}

function linkOf({execution}: ActiveExecution): ChildResult['link'] {
  return {executionId: execution.id, workflowId: execution.workflowId}
}

function failed(execution: ActiveExecution, error: RunError): ChildResult {
  return {status: 'error', link: linkOf(execution), error}
}
