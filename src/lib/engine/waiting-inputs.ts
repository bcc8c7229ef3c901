import type {Item, Source} from '../workflow/items.js'
import type {RunExecutionData, StackEntry} from './run-object.js'

/**
 * The inputs that have reached nodes with several. They are kept in rounds: the first arrival at each input belongs
 * to the first round, the second to the next.
 */
export class WaitingInputs {
  constructor(private readonly state: RunExecutionData['executionData']) {}

  nodes(): string[] {
    return Object.keys(this.state.waitingExecution)
  }

  has(node: string): boolean {
    return this.state.waitingExecution[node] !== undefined
  }

  /** Keeps an arrival. When it completes a round, takes that round out and gives it. */
  add(node: string, inputCount: number, input: number, items: Item[], source: Source): StackEntry | undefined {
    const {waitingExecution, waitingExecutionSource} = this.state
    waitingExecution[node] ??= {}
    waitingExecutionSource[node] ??= {}
    const [rounds, sources] = [waitingExecution[node], waitingExecutionSource[node]]
    const keys = Object.keys(rounds)
    const open = keys.find((key) => !rounds[key]?.main[input])
    const round = open ?? String(Number(keys.at(-1) ?? -1) + 1)
    // A round is replaced rather than changed, by which the store tells what it has yet to save.
    rounds[round] = {main: [...(rounds[round]?.main ?? Array(inputCount).fill(null))]}
    sources[round] = {main: [...(sources[round]?.main ?? Array(inputCount).fill(null))]}
    rounds[round].main[input] = items
    sources[round].main[input] = source
    return rounds[round].main.includes(null) ? undefined : this.take(node, round)
  }

  oldestHas(node: string, input: number): boolean {
    return Boolean(this.state.waitingExecution[node]?.[this.oldestRound(node)]?.main[input])
  }

  /** Takes the oldest round out, with an empty list for each input that has not arrived. */
  takeOldest(node: string): StackEntry {
    return this.take(node, this.oldestRound(node))
  }

  private oldestRound(node: string): string {
    return Object.keys(this.state.waitingExecution[node] ?? {})[0] ?? '0'
  }

  private take(node: string, round: string): StackEntry {
    const {waitingExecution, waitingExecutionSource} = this.state
    const [rounds = {}, sources = {}] = [waitingExecution[node], waitingExecutionSource[node]]
    const main = rounds[round]?.main.map((items) => items ?? []) ?? []
    const source = sources[round] ?? null
    delete rounds[round]
    delete sources[round]
    if (Object.keys(rounds).length === 0) {
      delete waitingExecution[node]
      delete waitingExecutionSource[node]
    }
    return {node, data: {main}, source}
  }
}
