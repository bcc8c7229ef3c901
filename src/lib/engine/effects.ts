import type {Scope} from '../expressions/scope.js'
import type {Transcript} from '../workflow/evidence.js'
import type {ChildRequest, ChildResult, Effect, EffectLog, Place} from './host.js'
import {Lanes} from './lanes.js'

/** The calls that one item has made. */
interface Calls {
  made: number
  /** Those that were only begun are numbered apart, so that one more or less of them moves no saved result. */
  begun: number
  underWay: number
  /** False once calls have overlapped or one has failed, as the next run may then make others, or in another order. */
  willRecur: boolean
}

/** Says once how a call has ended: with its result, or with none if it failed. */
export type EndCall = (result: {readonly value: unknown} | undefined) => void

const DETACHED_CHILD: Effect = {label: 'Starting a sub-workflow', isRepeatable: false}

export function nodeRunName({
  node,
  runIndex,
}: {
  readonly node: {readonly name: string}
  readonly runIndex: number
}): string {
  return `${node.name}:${runIndex}:`
}

export function nodeRunOf(place: string): string {
  return place.slice(0, place.lastIndexOf(':') + 1)
}

/** The parts of a place's name. A node's name may itself hold colons. */
export function readPlace(place: string): {node: string; run: number; item: number; call: number} {
  const [, node = place, run = 0, item = 0, call = 0] = /^(.*):(\d+):(-?\d+)?[^:#]*(?:#(\d+))?$/s.exec(place) ?? []
  return {node, run: Number(run), item: Number(item), call: Number(call)}
}

/** How one try of a node reaches the outside world. It gives each call its place: node, run, item and call. */
export class NodeEffects {
  private byItem: Map<number | string, Calls> | undefined
  private inLanes: Lanes | undefined
  private failed: {readonly transcript: Transcript; readonly itemIndex?: number} | undefined

  constructor(
    private readonly scope: Scope,
    private readonly log: EffectLog,
  ) {}

  /**
   * Makes one call for an item, unless an earlier turn of the execution has finished it. `work` must give plain JSON
   * that nobody changes afterwards, and throw if the call failed.
   */
  async perform<T>(itemIndex: number, effect: Effect, work: () => Promise<T>): Promise<T> {
    const opened = await this.open(itemIndex, effect)
    if (typeof opened !== 'function') return opened.value as T
    let result: {value: T} | undefined
    try {
      result = {value: await work()}
      return result.value
    } finally {
      opened(result)
    }
  }

  /** The first half of `perform`, for a call that another process makes. Gives its saved result, or else begins it. */
  async open(itemIndex: number, effect: Effect): Promise<{readonly value: unknown} | EndCall> {
    const [calls, place] = [this.callsOf(itemIndex), this.nextPlace(itemIndex)]
    if (calls.underWay > 0) calls.willRecur = false
    const saved = calls.willRecur && this.log.takeSaved(place)
    if (saved) return saved
    const judged = this.judged(effect)
    const end: EndCall = (result) => {
      calls.underWay--
      if (!result) calls.willRecur = false
      // A result under a place that another call may take next time would be given to the wrong one.
      else if (calls.willRecur) this.log.finish(place, judged, result.value)
    }
    calls.underWay++
    try {
      await this.log.begin(place, judged)
      return end
    } catch (error) {
      end(undefined)
      throw error
    }
  }

  /** Await it before a call whose result cannot be saved. That call stays in doubt until the node has finished. */
  begin(itemIndex: number, effect: Effect): Promise<void> {
    const nodeRun = nodeRunName(this.scope)
    const name = `${nodeRun}${itemIndex}-unsaved-${this.callsOf(itemIndex).begun++}`
    return this.log.begin({nodeRun, name}, this.judged(effect))
  }

  /** Runs a sub-workflow for an item, unless an earlier turn of the execution has its result. A `key` numbers it apart. */
  async runChild(itemIndex: number, request: ChildRequest, key?: string): Promise<ChildResult> {
    if (!request.awaited) return this.perform(itemIndex, DETACHED_CHILD, () => this.log.startChild(request))
    const place = this.nextPlace(key ? `${itemIndex}-${key}` : itemIndex)
    return (this.log.takeSaved(place)?.value as ChildResult | undefined) ?? this.log.startChild(request, place)
  }

  /** Keeps a failed request, in case the node fails with it: the last one of the first item that has any. */
  noteFailedRequest(transcript: Transcript, itemIndex?: number): void {
    if ((itemIndex ?? 0) <= (this.failed?.itemIndex ?? Number.POSITIVE_INFINITY)) this.failed = {transcript, itemIndex}
  }

  failedRequestOf(itemIndex: number): Transcript | undefined {
    return (this.failed?.itemIndex ?? itemIndex) === itemIndex ? this.failed?.transcript : undefined
  }

  /** For calls that overlap, or that the node sends again when they fail. */
  get lanes(): Lanes {
    this.inLanes ??= new Lanes(nodeRunName(this.scope), this.log, (effect) => this.judged(effect))
    return this.inLanes
  }

  /** Drops the results so far, once the node has stored all that it needs of them in the run object. */
  startOver(): Promise<void> {
    this.byItem = this.inLanes = undefined
    return this.log.forget(nodeRunName(this.scope))
  }

  /** An author who sets Retry On Fail has said that the node's calls may be made twice. */
  private judged(effect: Effect): Effect {
    return this.scope.node.retryOnFail ? {...effect, isRepeatable: true} : effect
  }

  private nextPlace(itemIndex: number | string): Place {
    const [nodeRun, call] = [nodeRunName(this.scope), this.callsOf(itemIndex).made++]
    return {nodeRun, name: call === 0 ? `${nodeRun}${itemIndex}` : `${nodeRun}${itemIndex}#${call}`}
  }

  private callsOf(itemIndex: number | string): Calls {
    this.byItem ??= new Map()
    const calls = this.byItem.get(itemIndex) ?? {made: 0, begun: 0, underWay: 0, willRecur: true}
    this.byItem.set(itemIndex, calls)
    return calls
  }
}
