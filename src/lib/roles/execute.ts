import {randomUUID} from 'node:crypto'
import {mkdtemp, rm} from 'node:fs/promises'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {setImmediate as nextTurn} from 'node:timers/promises'
import {ensureKey} from '../config/home.js'
import type {Settings} from '../config/settings.js'
import {type ExecutionRecord, showWithWorkflow} from '../http/api/execution-record.js'
import {found} from '../http/api/route.js'
import {Admission, MAX_IN_PROCESS} from '../runtime/admission/admission.js'
import {ExecutionControl} from '../runtime/execution/control.js'
import {Worker} from '../runtime/worker/worker.js'
import {draftOf} from '../runtime/workflows/folder.js'
import {WorkflowLibrary} from '../runtime/workflows/library.js'
import {IN_MEMORY} from '../store/open.js'
import {load} from '../store/queries/executions.js'
import {BatonError} from '../support/errors.js'
import type {JsonObject} from '../support/json.js'
import {createLogger} from '../support/log.js'
import {readWorkflowFile} from '../workflow/files.js'
import {alone, assemble} from './assembly.js'
import {leave} from './leaving.js'
import {keepPresent} from './presence.js'

export type Subject = {readonly file: string} | {readonly id: string}

/**
 * Runs one workflow in this process, with no server or port. A file runs in a store of its own that is thrown away;
 * of several workflows in it the first is run, and may call the others.
 */
export async function executeOnce(
  subject: Subject,
  input: readonly JsonObject[] | undefined,
  given: Settings,
  interrupted: AbortSignal,
): Promise<ExecutionRecord> {
  if ('id' in subject) return runAlone(alone(given), input, interrupted, async () => subject.id)
  const drafts = (await readWorkflowFile(subject.file)).map((workflow) => draftOf(workflow, 'keep'))
  const [first] = drafts
  if (!first) throw new BatonError('invalid', 'no-workflow', `${subject.file}: it holds no workflow.`)
  const home = await mkdtemp(join(tmpdir(), 'baton-'))
  const database = {type: 'sqlite', file: IN_MEMORY, tablePrefix: '', synchronous: 'NORMAL'} as const
  try {
    const settings = {...alone(given), home, database, encryptionKey: randomUUID()}
    return await runAlone(settings, input, interrupted, (library) => library.save(drafts).then(() => first.id))
  } catch (error) {
    if (!(error instanceof BatonError)) throw error
    throw new BatonError(error.refusal, error.code, `${subject.file}: ${error.message}`, {cause: error})
  } finally {
    await rm(home, {recursive: true, force: true})
  }
}

async function runAlone(
  settings: Settings,
  input: readonly JsonObject[] | undefined,
  interrupted: AbortSignal,
  prepare: (library: WorkflowLibrary) => Promise<string>,
): Promise<ExecutionRecord> {
  const assembly = await assemble(settings, {
    role: 'worker',
    label: 'execute',
    // The command reports a failed run itself.
    log: createLogger({...settings.log, level: settings.log.level === 'info' ? 'error' : settings.log.level}),
    encryptionKey: () => ensureKey(settings, 'encryptionKey'),
    database: {create: settings.database.type === 'sqlite' && settings.database.file === IN_MEMORY, upgrade: false},
  })
  const {services} = assembly
  const workforce = new Worker(services)
  const presence = keepPresent(assembly, 'worker', workforce)
  try {
    if (services.deployment.snapshot.isPaused) {
      throw new BatonError(
        'conflict',
        'paused',
        'The instance is paused; "baton queue:continue" lets work start again.',
      )
    }
    const runner = new Admission(services, {executor: workforce.executor, lanes: new Set(['unlimited'])})
    const executions = new ExecutionControl(services, runner)
    for (const queue of Object.values(services.dispatcher.lanes)) await workforce.consume(queue, MAX_IN_PROCESS)
    const workflowId = await prepare(new WorkflowLibrary(services, executions))
    const {id} = await executions.run(workflowId, {mode: 'cli', input, keep: true})
    // Detached children are finished too; one may have been given its job, and not have started yet.
    do {
      await workforce.untilIdle(interrupted)
      await nextTurn()
    } while (!workforce.isIdle && !interrupted.aborted)
    if (interrupted.aborted) await executions.stop(id).catch(() => {})
    const {row, run} = found(await services.database.read(() => load(id)), 'execution', id)
    return {...(await showWithWorkflow(row, services.versions)), data: run, customData: run.resultData.metadata}
  } finally {
    await leave(services, presence, workforce, AbortSignal.timeout(1000))
    await assembly.close()
  }
}
