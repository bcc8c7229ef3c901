import type {ExecutionRecord} from '../../http/api/execution-record.js'
import {BatonError} from '../../support/errors.js'
import {type ApiClient, path} from '../api/client.js'

export const UNFINISHED = ['new', 'running', 'waiting'] as const

export interface StopResult {
  readonly id: string
  /** False for one that had already ended. */
  readonly stopped: boolean
  readonly status: ExecutionRecord['status']
}

export async function stopOne(api: ApiClient, id: string): Promise<StopResult> {
  try {
    return {id, stopped: true, status: (await api.post<ExecutionRecord>(path`/executions/${id}/stop`)).status}
  } catch (error) {
    if (!(error instanceof BatonError) || error.code !== 'already-ended') throw error
    return {id, stopped: false, status: (await api.get<ExecutionRecord>(path`/executions/${id}`)).status}
  }
}
