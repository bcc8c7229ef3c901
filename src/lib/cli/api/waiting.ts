import {setTimeout as sleep} from 'node:timers/promises'
import {isFinal} from '../../store/execution-row.js'
import {BatonError} from '../../support/errors.js'
import type {ApiClient, Execution} from './client.js'

const MAX_PAUSE_MS = 250
/** Long enough for a main to be replaced, or a server to be restarted. */
const OUTAGE_MS = 30_000

/** Repeats a read through a short outage of the server. */
export async function patiently<T>(read: () => Promise<T>): Promise<T> {
  for (const deadline = Date.now() + OUTAGE_MS; ; await sleep(MAX_PAUSE_MS)) {
    try {
      return await read()
    } catch (error) {
      if (!(error instanceof BatonError) || error.refusal !== 'unavailable' || Date.now() > deadline) throw error
    }
  }
}

/** Asks, less and less often, until `probe` gives something. Gives nothing once `timeoutMs` has passed. */
export async function poll<T>(
  probe: () => Promise<T | undefined | false>,
  timeoutMs = Number.POSITIVE_INFINITY,
): Promise<T | undefined> {
  const deadline = Date.now() + timeoutMs
  for (let pauseMs = 5; ; pauseMs = Math.min(1.5 * pauseMs, MAX_PAUSE_MS)) {
    const found = await patiently(probe)
    if (found) return found
    if (Date.now() > deadline) return undefined
    await sleep(pauseMs)
  }
}

/** A recovered parent is `waiting` while its child runs again, and then goes on by itself. */
async function hasBusyDescendant(api: ApiClient, id: string): Promise<boolean> {
  const awaited = new Set([id])
  const statuses = new Set<string>()
  for (const {id: each, parentId, relation, status, waitFor} of (await api.relatives(id)).family) {
    if (relation !== 'awaited' || !parentId || !awaited.has(parentId)) continue
    awaited.add(each)
    if (waitFor !== 'children') statuses.add(status)
  }
  return statuses.has('new') || statuses.has('running')
}

/** Gives the execution once it has ended. `onWaiting` hears of the first time that it is seen to wait. */
export async function untilEnded(api: ApiClient, id: string, onWaiting?: () => void): Promise<Execution> {
  let hasWaited = false
  await poll(async () => {
    const {status, waitFor} = await api.record(id)
    if (onWaiting && !hasWaited && status === 'waiting') {
      hasWaited = waitFor !== 'children' || !(await hasBusyDescendant(api, id))
      if (hasWaited) onWaiting()
    }
    return isFinal(status)
  })
  return patiently(() => api.execution(id))
}
