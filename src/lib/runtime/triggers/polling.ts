import type {Trigger} from '../../engine/trigger.js'
import {untilAborted} from '../../support/async.js'
import type {KeptTrigger} from './kept-trigger.js'

type Polling = Trigger & {kind: 'poll'}

/** A poll that never returns must not end the polling. */
const MAX_POLL_MS = 15 * 60_000
const LOOK_AT_CLOCK_MS = 10_000

/** Polls at once, as n8n does, and then at each tick. Ticks that pass during a poll are skipped. */
export async function keepPolling(trigger: Polling, kept: KeptTrigger): Promise<void> {
  const {clock} = kept.parts
  const context = kept.context()
  const tickAfter = trigger.ticks(kept.planned.node, await context.parameters(), context.timezone)
  for (let tick: number | undefined = clock.now(); tick !== undefined; tick = tickAfter(clock.now())) {
    for (let now = clock.now(); now < tick; now = clock.now()) {
      // A clock that was put back brings an earlier tick.
      tick = Math.min(tick, tickAfter(now) ?? tick)
      if (!(await kept.pause(Math.min(tick - now, LOOK_AT_CLOCK_MS)))) return
    }
    const round = new AbortController()
    const giveUp = (): void => round.abort()
    const cancelTimeout = clock.after(MAX_POLL_MS, giveUp)
    kept.signal.addEventListener('abort', giveUp)
    const polled = pollOnce(trigger, kept, tick, round.signal)
    await untilAborted(
      round.signal,
      polled.catch((error) => (round.signal.aborted ? undefined : kept.recordFailure(error))),
    )
    cancelTimeout()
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
  await kept.startWhilePublished({items, key: `${tick}`, staticData: context.takeStaticChange()})
}
