import type {Effect, EffectLog, Place} from './host.js'

export interface LaneCall extends Effect {
  readonly itemIndex: number
  /** The same for calls that follow one another, such as those to one model. It holds no `:` or `#`. */
  readonly lane: string
  /** Of the request. */
  readonly digest: string
}

/** Notes that the call under way has turned out to make this one. Await it first. */
export type Raise = (inner: Effect) => Promise<void>

interface Lane {
  next: number
  underWay: number
  /** False once calls have overlapped, as they may then come in another order. */
  isOrdered: boolean
}

interface Saved {
  readonly digest: string
  readonly isOrdered: boolean
  readonly value: unknown
}

/**
 * The effects of a root that talks to models and tools. A prompt often holds the time, so a result is found by its
 * position in its lane. Where positions cannot be trusted, it is given only to the very same request.
 */
export class Lanes {
  private readonly lanes = new Map<string, Lane>()
  /** The items that have had a new result, after which their conversation may go another way than before. */
  private readonly diverged = new Set<number>()
  private readonly lastByItem = new Map<number, {readonly place: Place; readonly effect: Effect}>()

  constructor(
    private readonly nodeRun: string,
    private readonly log: EffectLog,
    private readonly judged: (effect: Effect) => Effect,
  ) {}

  /** `work` must give plain JSON, and throw if the call failed. */
  async perform<T>(call: LaneCall, work: (raise: Raise) => Promise<T>): Promise<T> {
    const {log, nodeRun} = this
    const {itemIndex, digest} = call
    const lane = this.laneOf(call)
    const position = lane.next++
    const place = {nodeRun, name: `${nodeRun}${itemIndex}-${call.lane}#${position}`}
    let effect = this.judged({label: call.label, isRepeatable: call.isRepeatable})
    if (lane.underWay > 0) lane.isOrdered = false

    const saved = log.takeSaved(place)?.value as Saved | undefined
    if (saved && (saved.digest === digest || (saved.isOrdered && !this.diverged.has(itemIndex)))) {
      this.lastByItem.set(itemIndex, {place, effect})
      return saved.value as T
    }

    const raise: Raise = async (inner) => {
      if (!this.judged(inner).isRepeatable) effect = inner
      await log.begin(place, effect)
    }
    lane.underWay++
    try {
      await log.begin(place, effect)
      const value = await work(raise)
      log.finish(place, effect, {digest, isOrdered: lane.isOrdered, value} satisfies Saved)
      this.diverged.add(itemIndex)
      this.lastByItem.set(itemIndex, {place, effect})
      return value
    } catch (error) {
      // The call that is sent in its stead takes its position. One that is in doubt must keep its row.
      if (effect.isRepeatable && lane.next === position + 1) lane.next--
      else lane.isOrdered = false
      throw error
    } finally {
      lane.underWay--
    }
  }

  /** Takes back the result that an item was given last, so that a retry asks again. */
  retractLast(itemIndex: number): void {
    const last = this.lastByItem.get(itemIndex)
    if (last) this.log.retract(last.place, last.effect)
  }

  private laneOf({itemIndex, lane: name}: LaneCall): Lane {
    const key = `${itemIndex} ${name}`
    const lane = this.lanes.get(key) ?? {next: 0, underWay: 0, isOrdered: true}
    this.lanes.set(key, lane)
    return lane
  }
}
