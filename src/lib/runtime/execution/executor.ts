import {setImmediate as nextTurn} from 'node:timers/promises'
import {toRunError} from '../../engine/errors.js'
import type {ChildResult, Pause, RunOutcome} from '../../engine/host.js'
import {patiently} from '../../store/patience.js'
import {resultsOf} from '../../store/queries/children.js'
import {type Ending, end} from '../../store/queries/ending.js'
import {find} from '../../store/queries/executions.js'
import {checkpoint, pause} from '../../store/queries/progress.js'
import type {Save} from '../../store/run-codec.js'
import {messageOf} from '../../support/errors.js'
import {Roster} from '../../support/roster.js'
import type {RunError} from '../../workflow/items.js'
import {StaticDataTurns} from '../data/static-data-turns.js'
import {finaleOf} from '../observe/live-events.js'
import type {Services} from '../services.js'
import {isSaved} from '../workflows/policy.js'
import {ActiveExecution, type Assignment, type Shared} from './active-execution.js'
import {childOutput} from './child-output.js'
import {announce} from './endings.js'
import {errorRunFor} from './error-workflows.js'
import {SubWorkflows} from './sub-workflows.js'

const LONG_RUN_MS = 10
const TIMED_OUT: RunError = {name: 'TimeoutExecutionCancelledError', message: 'The execution timed out'}
const STOPPED: RunError = {name: 'ExecutionCancelledError', message: 'The execution was stopped'}

/** Runs the executions that this process owns, and commits how each one left the loop. */
export class Executor {
  readonly active = new Roster<string, ActiveExecution>()
  private readonly shared: Shared

  constructor(private readonly services: Services) {
    const subWorkflows = new SubWorkflows(services, (assignment) => this.execute(assignment))
    this.shared = {
      staticDataTurns: new StaticDataTurns(services.messages),
      startChild: (parent, request) => subWorkflows.start(parent, request),
    }
    services.messages.on('abort-job', ({executionId}) => this.active.get(executionId)?.stop('withdrawn'))
    services.messages.on('watch-job', ({executionId}) => this.active.get(executionId)?.watch())
  }

  /** Resolves after the commit, to what an awaiting parent would be told. It never rejects. */
  async execute(assignment: Assignment): Promise<ChildResult> {
    const {id, version, wake} = assignment
    const execution = new ActiveExecution(assignment, this.services, this.shared)
    this.active.set(id, execution)
    if (!wake) this.services.tallies.current?.started.push(version.workflowId)
    try {
      if (wake?.kind === 'runAgain') await this.loadChildResults(execution)
      const outcome = await execution.run()
      // A stop does not wait for a save, but what is written next must.
      if (execution.progress.saving && execution.stopReason !== 'abandoned') {
        await execution.progress.saving
        // The loop has yet to record a node whose result that save committed with its static data.
        await nextTurn()
      }
      // A long run is slow to serialize too, and a response that it has given must not wait for that.
      if (execution.relay && execution.elapsedMs > LONG_RUN_MS) await nextTurn()
      if (execution.stopReason && execution.stopReason !== 'timeout') return await this.letGo(execution)
      if (outcome.status === 'waiting') return await this.commitPause(execution, outcome.pause)
      return await this.commitEnd(execution, outcome, assignment.encoder.inline())
    } catch (error) {
      return await this.commitFault(execution, error)
    } finally {
      if (this.active.get(id) === execution) this.active.delete(id)
      execution.journal?.announce()
    }
  }

  private async loadChildResults(execution: ActiveExecution): Promise<void> {
    const {id, run} = execution.assignment
    const prefix = `${run.executionData.nodeExecutionStack[0]?.node}:`
    execution.childResults = await patiently(() => this.services.database.read(() => resultsOf(id, prefix)))
  }

  /** Whoever took the row away has told the caller and the parent. */
  private async letGo(execution: ActiveExecution): Promise<ChildResult> {
    const {assignment} = execution
    if (execution.stopReason === 'withdrawn') {
      const save = assignment.encoder.inline()
      await this.services.database.writePatiently(() => checkpoint(assignment, save))
    }
    return failed(execution, STOPPED)
  }

  private async commitPause(execution: ActiveExecution, why: Pause): Promise<ChildResult> {
    const {id, epoch, run, encoder, spentMs} = execution.assignment
    const pausing = {id, epoch, at: Date.now(), pause: why, spentMs: spentMs + Math.round(execution.elapsedMs)}
    const [save, staticData] = [encoder.append(), execution.progress.takeStaticData()]
    if (execution.journal) await execution.journal.flush()
    const paused = await this.services.database.writePatiently(() => pause({...pausing, save, staticData}))
    if (paused?.woken) this.services.dispatcher.dispatch(paused.woken)
    if (paused) await execution.relay?.finish({executionId: id, status: 'waiting', run})
    return {status: 'waiting', link: linkOf(execution)}
  }

  private async commitEnd(
    execution: ActiveExecution,
    outcome: Exclude<RunOutcome, {status: 'waiting'}>,
    save: Save | undefined,
  ): Promise<ChildResult> {
    const {services} = this
    const {id, epoch, mode, version, run, origin, parent, awaitedBy} = execution.assignment
    const {status} = outcome
    const error = outcome.status === 'error' ? outcome.error : status === 'canceled' ? TIMED_OUT : undefined
    const outputs = !error && parent?.relation === 'awaited' ? childOutput(run, version) : []
    const result: ChildResult = error ? failed(execution, error) : {status: 'success', link: linkOf(execution), outputs}
    const retryOf = parent?.relation === 'retry' ? parent.id : undefined
    const key = !awaitedBy || awaitedBy.isOneOfMany ? origin?.childKey : undefined
    const {lastNodeExecuted} = run.resultData
    const ending: Ending = {
      id,
      epoch,
      from: 'running',
      status,
      at: Date.now(),
      save,
      error: save && status === 'error' ? undefined : error,
      discard: !isSaved(status, origin, version.definition.settings, services.settings.executions),
      staticData: execution.progress.takeStaticData(),
      errorRun:
        error &&
        (await patiently(() => errorRunFor({id, mode, version, origin, retryOf, error, lastNodeExecuted}, services))),
      toParent: parent && key ? {id: parent.id, key, result: JSON.stringify(result), wake: !awaitedBy} : undefined,
      mayHaveChildren: execution.mayHaveChildren,
      retryOf,
    }
    if (execution.journal) {
      // With no row left, only the journal can tell a watcher how it ended.
      if (ending.discard) execution.journal.add(finaleOf(id, status, run))
      await execution.journal.flush()
    }
    const followUps = await services.database.writePatiently(() => end(ending))
    if (followUps) announce(followUps, services)
    else if (!(await this.wasCommitted(ending))) return failed(execution, STOPPED)
    if (error) services.log.warn(`Execution failed: ${error.message}`, {executionId: id, node: lastNodeExecuted})
    const seconds = execution.elapsedMs / 1000
    services.tallies.current?.ended.push({workflowId: version.workflowId, mode, status, seconds})
    await execution.relay?.finish({executionId: id, status, run})
    return result
  }

  /** An ending that changed nothing either came second, or is the repeat of a commit whose answer was lost. */
  private async wasCommitted({id, status, discard}: Ending): Promise<boolean> {
    const row = await patiently(() => this.services.database.read(() => find(id)))
    return row ? row.status === status : discard
  }

  /** For a run object that cannot be saved, or a bug in baton. If even this fails, reconciling finds the row. */
  private async commitFault(execution: ActiveExecution, fault: unknown): Promise<ChildResult> {
    const {log} = this.services
    const executionId = execution.assignment.id
    const error = {...toRunError(fault), message: `The execution could not be completed: ${messageOf(fault)}`}
    if (execution.stopReason === 'abandoned') return failed(execution, error)
    log.error(error.message, {executionId, stack: error.stack})
    execution.stop('withdrawn')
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
