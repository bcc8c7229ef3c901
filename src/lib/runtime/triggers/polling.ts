import type {Trigger} from '../../engine/trigger.js'
import {untilAborted} from '../../support/async.js'
import type {KeptTrigger} from './kept-trigger.js'

type Polling = Trigger & {kind: 'poll'}

/** A poll that never returns must not end the polling. */
const MAX_POLL_MS = 15 * 60_000
const LOOK_AT_CLOCK_MS = 10_000

/** Polls at once, as n8n does, and then at each tick. Ticks that pass during a poll are skipped. */
export async function keepPolling(trigger: Polling, kept: KeptTrigger): Promise<void> {
  const context = kept.context()
  const tickAfter = trigger.ticks(kept.planned.node, await context.parameters(), context.timezone)
  for (let tick: number | undefined = Date.now(); tick !== undefined; tick = tickAfter(Date.now())) {
    for (let now = Date.now(); now < tick; now = Date.now()) {
      // A clock that was put back brings an earlier tick.
      tick = Math.min(tick, tickAfter(now) ?? tick)
      if (!(await kept.pause(Math.min(tick - now, LOOK_AT_CLOCK_MS)))) return
    }
    const round = new AbortController()
    const giveUp = (): void => round.abort()
    const timer = setTimeout(giveUp, MAX_POLL_MS)
    kept.signal.addEventListener('abort', giveUp)
    const polled = pollOnce(trigger, kept, tick, round.signal)
    await untilAborted(
      round.signal,
      polled.catch((error) => (round.signal.aborted ? undefined : kept.recordFailure(error))),
    )
    clearTimeout(timer)
    kept.signal.removeEventListener('abort', giveUp)
    if (kept.signal.aborted) return
    if (round.signal.aborted) await kept.recordFailure(new Error(`The poll took over ${MAX_POLL_MS / 60_000} minutes`))
  }
}

/** What a poll finds too late is dropped together with its place in the feed, so the next poll finds it again. */
async function pollOnce(trigger: Polling, kept: KeptTrigger, tick: number, signal: AbortSignal): Promise<void> {
  const context = kept.context()
  const items = await trigger.poll(context, signal)
  if (signal.aborted) return
  if (!items?.some((output) => output?.length)) return context.saveStaticData()
  const {version, services} = kept
  const staticData = context.takeStaticChange()
  await services.deployment.attempt(async ({published, revision}) => {
    if (published.get(version.workflowId)?.versionId !== version.id) return undefined
    return kept.start({items, key: `${tick}`, staticData, revision})
  })
}
