import type {Database} from '../../store/database.js'
import {joinRetrying} from '../../store/queries/retries.js'
import type {Clock} from '../../support/clock.js'
import {BatonError} from '../../support/errors.js'
import type {ExecutionControl} from './control.js'

export interface RetryBatch {
  readonly ids: readonly string[]
  readonly latest?: boolean
  /** How long ago the operator set out to retry these. */
  readonly elapsedMs: number
}

export type RetryOutcome = {readonly executionId: string} | {readonly code: string; readonly message: string}

const JUST_FAILED =
  'Retries that have failed while someone is still retrying are left unresolved, so that each failure gets one attempt. Run this again once no retry is queued or running.'

interface RetryingParts {
  readonly database: Database
  readonly clock: Clock
  readonly executions: ExecutionControl
}

/**
 * Retries each execution, unless it has been retried before or is itself a retry by an operator who is at work now. So
 * a batch may be sent twice, and operators who overlap give each failure one attempt between them.
 */
export async function retryEach(
  {ids, latest, elapsedMs}: RetryBatch,
  {database, clock, executions}: RetryingParts,
): Promise<RetryOutcome[]> {
  const now = clock.now()
  const since = await database.write(() => joinRetrying(now - elapsedMs, now))
  const retry = async (id: string): Promise<string> => {
    const {relation, createdAt} = await executions.find(id)
    if (relation === 'retry' && createdAt >= since) throw new BatonError('conflict', 'just-retried', JUST_FAILED)
    return executions.retry(id, {version: latest ? 'published' : undefined, once: true})
  }
  const outcomes: RetryOutcome[] = []
  // One at a time, since each decodes a run.
  for (const id of ids) {
    try {
      outcomes.push({executionId: await retry(id)})
    } catch (error) {
      if (!(error instanceof BatonError)) throw error
      outcomes.push({code: error.code, message: error.message})
    }
  }
  return outcomes
}
