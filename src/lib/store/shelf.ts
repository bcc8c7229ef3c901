import type {RunExecutionData, StackEntry} from '../engine/run-object.js'
import {entriesUnderWay} from '../engine/run-state.js'

// A loop with a side branch leaves an entry on the stack in each round. So that no save has to write them all again, the
// entries far from the top are "shelved": segments hold how that part of the stack has changed.

/** How many entries of the stack, or rounds of a node's waiting inputs, the row's state holds. Most have no more. */
export const AT_HAND = 8

export interface ShelfChange {
  /** How many entries have left the shelf's front. */
  readonly dropped: number
  readonly front: readonly StackEntry[]
  readonly back: readonly StackEntry[]
}

/** Entries that are under way still change, so they are never among these. */
export function entriesToShelve(run: RunExecutionData): StackEntry[] {
  const stack = run.executionData.nodeExecutionStack
  return stack.length > AT_HAND ? stack.slice(Math.max(AT_HAND, entriesUnderWay(run).length)) : []
}

export function changeBetween(before: readonly StackEntry[], after: readonly StackEntry[]): ShelfChange | undefined {
  const end = after.lastIndexOf(before.at(-1) as StackEntry) + 1
  let kept = 0
  while (kept < end && after[end - 1 - kept] === before[before.length - 1 - kept]) kept++
  if (kept === before.length && kept === after.length) return undefined
  return {dropped: before.length - kept, front: after.slice(0, end - kept), back: after.slice(end)}
}

export function applyChange(shelf: readonly StackEntry[], {dropped, front, back}: ShelfChange): StackEntry[] {
  return front.concat(shelf.slice(dropped), back)
}
