import {AsyncLocalStorage} from 'node:async_hooks'
import type {Effect} from '../../engine/host.js'

/** What an AI node is doing, for code that is given no context: a library's `fetch`, or a tool's function. */
export interface Activity {
  readonly fetch: typeof fetch
  /** The root's item that is being worked on. */
  readonly itemIndex: number
  /** Where this is set, a call to the outside takes no place of its own among the effects, and is told to this. */
  readonly announce?: (effect: Effect) => Promise<void>
  /** Set within a call that is saved as a whole, such as a tool's. */
  readonly isWithinEffect?: boolean
}

export const activity = new AsyncLocalStorage<Activity>()

export function currentItem(): number {
  return activity.getStore()?.itemIndex ?? 0
}

/** Runs `work` with these changes to the activity that is under way. */
export function during<T>(changes: Partial<Activity>, work: () => T): T {
  const outer = activity.getStore()
  return outer ? activity.run({...outer, ...changes}, work) : work()
}

/**
 * A root may work on several items at once, and never says which one a call is for. But it reads each item's
 * parameters first, so all that follows from such a read is that item's. What all items share is read for item 0.
 */
export function turnToItem(itemIndex: number | undefined): void {
  const outer = activity.getStore()
  if (outer && itemIndex && itemIndex !== outer.itemIndex) activity.enterWith({...outer, itemIndex})
}
