import {byName, type RunExecutionData, type StackEntry} from '../engine/run-object.js'

// A loop that feeds one input of a Merge leaves a round waiting each time. As with the stack, the row's state holds only
// each node's first few, and segments hold how the rest have changed.
import {AT_HAND} from './shelf.js'

type ExecutionData = RunExecutionData['executionData']
type Waiting = Pick<ExecutionData, 'waitingExecution' | 'waitingExecutionSource'>

/** Waiting rounds as the entries that they will become, by `keyOf`. */
export type Rounds = ReadonlyMap<string, StackEntry>

export interface RoundsChange {
  readonly gone: readonly string[]
  readonly keys: readonly string[]
  /** The round for each of `keys`, which is new or has had another arrival. */
  readonly entries: readonly StackEntry[]
}

export const NO_ROUNDS: Rounds = new Map()

const keyOf = (round: string, node: string): string => `${round} ${node}`
const roundIn = (key: string): string => key.slice(0, key.indexOf(' '))

export function roundsToShelve({waitingExecution, waitingExecutionSource}: Waiting): Rounds {
  let rounds: Map<string, StackEntry> | undefined
  for (const node in waitingExecution) {
    for (const [round, data] of Object.entries(waitingExecution[node] ?? {}).slice(AT_HAND)) {
      rounds ??= new Map()
      rounds.set(keyOf(round, node), {node, data, source: waitingExecutionSource[node]?.[round] ?? null})
    }
  }
  return rounds ?? NO_ROUNDS
}

export function roundsAtHand({waitingExecution, waitingExecutionSource}: Waiting): Waiting {
  const first = <T>(byNode: Record<string, Record<string, T>>): Record<string, Record<string, T>> => {
    const kept = byName<Record<string, T>>()
    for (const node in byNode) kept[node] = Object.fromEntries(Object.entries(byNode[node] ?? {}).slice(0, AT_HAND))
    return kept
  }
  return {waitingExecution: first(waitingExecution), waitingExecutionSource: first(waitingExecutionSource)}
}

/** Changes `waiting` in place. */
export function putRoundsBack({waitingExecution, waitingExecutionSource}: Waiting, rounds: Rounds): void {
  for (const [key, {node, data, source}] of rounds) {
    Object.assign(waitingExecution[node] as object, {[roundIn(key)]: data})
    Object.assign(waitingExecutionSource[node] as object, {[roundIn(key)]: source})
  }
}

export function changeOfRounds(before: Rounds, after: Rounds): RoundsChange | undefined {
  if (before === after) return undefined
  const gone = [...before.keys()].filter((key) => !after.has(key))
  const keys = [...after.keys()].filter((key) => after.get(key)?.data !== before.get(key)?.data)
  return gone.length || keys.length ? {gone, keys, entries: keys.map((key) => after.get(key) as StackEntry)} : undefined
}

/** Changes `rounds` in place. */
export function applyToRounds(rounds: Map<string, StackEntry>, {gone, keys, entries}: RoundsChange): void {
  for (const key of gone) rounds.delete(key)
  for (const [at, key] of keys.entries()) rounds.set(key, entries[at] as StackEntry)
}
