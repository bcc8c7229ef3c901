import {setImmediate as nextTurn} from 'node:timers/promises'
import type {Settings} from '../config/settings.js'
import {type ExecutionRecord, readWhole} from '../http/api/execution-record.js'
import type {Worker} from '../runtime/worker/worker.js'
import type {Draft} from '../runtime/workflows/changes.js'
import {draftOf} from '../runtime/workflows/importing.js'
import {BatonError} from '../support/errors.js'
import type {JsonObject} from '../support/json.js'
import {readWorkflowFile} from '../workflow/files.js'
import {createInstance} from './instance.js'
import {alone, quiet, throwaway} from './settings.js'
import type {InstanceOptions} from './wiring/options.js'

const CLOSING_MS = 1000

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
  if ('id' in subject) return runAlone({settings: alone(given), create: false}, [], subject.id, input, interrupted)
  const drafts = (await readWorkflowFile(subject.file)).map((workflow) => draftOf(workflow, 'keep'))
  const [first] = drafts
  if (!first) throw new BatonError('invalid', 'no-workflow', `${subject.file}: it holds no workflow.`)
  const {settings, remove} = await throwaway(given)
  try {
    return await runAlone({settings, create: true}, drafts, first.id, input, interrupted)
  } catch (error) {
    if (!(error instanceof BatonError)) throw error
    throw new BatonError(error.refusal, error.code, `${subject.file}: ${error.message}`, {cause: error})
  } finally {
    await remove()
  }
}

async function runAlone(
  {settings, create}: Pick<InstanceOptions, 'settings' | 'create'>,
  drafts: readonly Draft[],
  workflowId: string,
  input: readonly JsonObject[] | undefined,
  interrupted: AbortSignal,
): Promise<ExecutionRecord> {
  const instance = await createInstance({settings: quiet(settings), role: 'execute', create})
  try {
    const parts = await instance.operator()
    if (parts.deployment.current.isPaused) {
      const message = 'The instance is paused; "baton queue:continue" lets work start again.'
      throw new BatonError('conflict', 'paused', message)
    }
    await instance.start()
    if (drafts.length > 0) await parts.workflows.save(drafts)
    const {id} = await parts.executions.run(workflowId, {mode: 'cli', input, keep: true})
    const worker = instance.worker as Worker
    // Detached children are finished too; one may have been given its job, and not have started yet.
    do {
      await worker.untilIdle(interrupted)
      await nextTurn()
    } while (!worker.isIdle && !interrupted.aborted)
    if (interrupted.aborted) await parts.executions.stop(id).catch(() => {})
    return await readWhole(id, parts)
  } finally {
    await instance.close(AbortSignal.timeout(CLOSING_MS))
  }
}
