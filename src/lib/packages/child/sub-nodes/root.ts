import {AsyncResource} from 'node:async_hooks'
import type {Effect} from '../../../engine/host.js'
import type {LaneCall} from '../../../engine/lanes.js'
import {AI_PACKAGE} from '../../../nodes/packages.js'
import {digestOf} from '../../../support/digest.js'
import type {Method, Peer} from '../../call-channel.js'
import {splitType} from '../../installed.js'
import {mayInclude} from '../../limits.js'
import type {Standing, SubNodeServices} from '../../protocol.js'
import {activity, currentItem, during} from '../activity.js'
import {NodeCall} from '../node-call.js'
import {fetchFor, type Turn} from './fetch.js'
import {NotedRuns} from './noted-runs.js'

const LANE_NAME_LENGTH = 16
const CLOSING_MS = 10_000

type Raiser = Peer<{readonly raise: Method<Effect, void>}>

export interface SubNode {
  readonly call: NodeCall
  readonly runs: NotedRuns
  readonly isBuiltIn: boolean
}

/** One call of a node together with the nodes beneath it, whose objects live in this host until the call ends. */
export class Root {
  /** What is left to write once the node's work has succeeded. A failure here is the node's. */
  readonly commits: (() => Promise<void>)[] = []
  /** How many items the node works on together. */
  batchSize = 1
  private readonly subNodes = new Map<string, Promise<SubNode>>()
  /** By item: the answers that are still arriving. A library may act on one before it has read to the end. */
  private readonly arriving = new Map<number, Promise<unknown>>()

  constructor(
    readonly call: NodeCall,
    readonly parent: Peer<SubNodeServices>,
  ) {}

  get standing(): Standing {
    const itemIndex = currentItem()
    const isWithinEffect = activity.getStore()?.isWithinEffect === true
    return {itemIndex, batch: Math.floor(itemIndex / this.batchSize), isWithinEffect}
  }

  /** Runs the node's work, and then closes what it and its sub-nodes have opened. */
  run<T>(work: () => Promise<T>): Promise<T> {
    const {call} = this
    const whole = async (): Promise<T> => {
      try {
        const result = await work()
        for (const commit of this.commits) await commit()
        return result
      } finally {
        await this.close()
      }
    }
    if (!isAiNode(call)) return whole()
    // A library may leave a request under way, or an answer unread, and either would keep its connection.
    const ended = new AbortController()
    const fetch = fetchFor(call, this, AbortSignal.any([call.signal, ended.signal]))
    return activity.run({fetch, itemIndex: 0}, whole).finally(() => ended.abort(new Error('The node has finished')))
  }

  subNode(name: string): Promise<SubNode> {
    const known = this.subNodes.get(name) ?? this.load(name)
    this.subNodes.set(name, known)
    return known
  }

  /** Makes a model call as an effect. `work` calls `onArriving` when it hands the answer on before its end. */
  async ask<T>(turn: Turn, work: (onArriving: () => void) => Promise<T>): Promise<T> {
    const itemIndex = currentItem()
    const onArriving = (): void =>
      void this.arriving.set(
        itemIndex,
        Promise.allSettled([this.arriving.get(itemIndex), answer]).then(() => {}),
      )
    const answer: Promise<T> = this.inLane(turn, true, () => work(onArriving))
    return answer
  }

  /** Makes one effect of all that `work` does. It is unrepeatable from the first such call within it. */
  async perform<T>(turn: Turn, work: () => Promise<T>): Promise<T> {
    if (activity.getStore()?.isWithinEffect) return this.call.begin(turn).then(work)
    await this.untilAnswered()
    return this.inLane(turn, false, (caller) => {
      const announce = async (inner: Effect): Promise<void> => {
        if (!inner.isRepeatable) await caller.call('raise', inner)
      }
      return during({announce, isWithinEffect: true}, work)
    })
  }

  /** Await it before acting on a model's answer, which must be saved first. */
  async untilAnswered(): Promise<void> {
    await this.arriving.get(currentItem())
    this.call.signal.throwIfAborted()
  }

  /** A sub-node may have to say goodbye to its service, even when the execution has been stopped. */
  private async close(): Promise<void> {
    const {call} = this
    if (call.cleanups.length === 0) return
    const closing = {announce: async () => {}, fetch: fetchFor(call, this, AbortSignal.timeout(CLOSING_MS))}
    await during(closing, () => Promise.allSettled(call.cleanups.map(async (cleanup) => cleanup())))
  }

  /** Gives the result of `work`, unless the parent has one saved and so never has it made. */
  private async inLane<T>(turn: Turn, isAnswer: boolean, work: (caller: Raiser) => Promise<T>): Promise<T> {
    const call: LaneCall & Standing = {
      ...this.standing,
      label: turn.label,
      isRepeatable: turn.isRepeatable,
      lane: digestOf(turn.lane).slice(0, LANE_NAME_LENGTH),
      digest: digestOf(turn.request),
    }
    // What crosses to the parent and back would lose its class, and be copied twice.
    let made: Promise<T> | undefined
    // A message from the parent is otherwise handled outside the call that it is for.
    const make = AsyncResource.bind(async (_request: unknown, caller: Raiser): Promise<string> => {
      made = work(caller)
      return JSON.stringify({value: await made})
    })
    const saved = await this.parent.call('performInLane', {...call, isAnswer}, {make}).catch((error) => {
      if (!made) throw error
    })
    return made ?? JSON.parse(saved as string).value
  }

  private async load(name: string): Promise<SubNode> {
    const {facts, parent, loader, resources, signal} = this.call
    const {isBuiltIn, snapshot, ...own} = await this.parent.call('describeSubNode', name)
    const merged = {...facts, ...own, credentials: undefined, snapshot: {...snapshot, input: facts.snapshot.input}}
    const runs = new NotedRuns(own.node, this.parent)
    this.call.cleanups.push(() => runs.flush())
    return {isBuiltIn, runs, call: new NodeCall(merged, parent, loader, resources, signal, this.call)}
  }
}

function isAiNode({facts, instance: {description}}: NodeCall): boolean {
  const hasAiPorts = [description.inputs, description.outputs].some((ports) => mayInclude(ports, 'ai_'))
  return hasAiPorts || splitType(facts.type).packageName === AI_PACKAGE
}
