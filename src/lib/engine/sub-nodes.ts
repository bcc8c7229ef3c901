import {digestOf} from '../support/digest.js'
import type {Json} from '../support/json.js'
import type {WorkflowNode} from '../workflow/definition.js'
import type {Item, NodeRun, RunData, RunError, ToolCall} from '../workflow/items.js'
import {NodeOperationError} from './errors.js'
import type {Pause, RunOutcome} from './host.js'
import type {Round, StackEntry} from './run-object.js'
import type {Tool} from './tool.js'

/** What a root asks of one of the nodes beneath it. */
export interface SubNodeCall {
  readonly node: string
  /** The kind of connection that joins the two, such as `ai_tool`. The sub-node's items are recorded under it. */
  readonly kind: string
  readonly items: Item[]
  readonly toolCall?: ToolCall
}

export type SubNodeResult =
  | {readonly status: 'success'; readonly items: readonly Item[]}
  | {readonly status: 'error'; readonly error: RunError}
  /** The root must return this pause. After the wait it runs again, and its calls get the results that they had. */
  | {readonly status: 'waiting'; readonly pause: Pause}

/** A run of a sub-node that the root has run by itself, such as a model or a memory. */
export type NotedRun = Omit<NodeRun, 'executionIndex' | 'source'>

export interface SubNode {
  readonly node: WorkflowNode
  /** Absent for a type that this process does not have. */
  readonly type: {readonly tool?: Tool; readonly isHosted?: boolean} | undefined
}

/** As much of the loop as a root needs. */
export interface Loop {
  /** Throws unless the node is beneath the root. */
  subNodeOf(root: StackEntry, name: string): SubNode
  /** Runs the sub-node while its root stays on the stack. Gives an outcome only if the execution leaves the loop. */
  runSubNode(root: StackEntry, call: SubNodeCall, key: string): Promise<RunOutcome | undefined>
  /** Says whether it was recorded, which it is not once the execution has paused or been stopped. */
  recordSubNode(root: StackEntry, node: string, run: NotedRun): boolean
}

export function roundOf(root: StackEntry): Round {
  root.round ??= {answers: [], noted: []}
  return root.round
}

/** How one run of a root runs the nodes beneath it. What has been done is kept in the run object. */
export class SubNodes {
  /** How often each call has been made, and each node's run noted, since the root began the round or ran again. */
  private counts: Map<string, number> | undefined
  private lastCall: Promise<unknown> | undefined
  private pause: Pause | undefined

  constructor(
    private readonly root: StackEntry,
    private readonly runData: RunData,
    private readonly loop: Loop,
  ) {}

  /** The pause of a sub-node that waits, which the root's own result cannot override. */
  get waitingFor(): Pause | undefined {
    return this.pause
  }

  /** What was given to `beginRound` last, perhaps in another process. */
  get state(): Json | undefined {
    return this.root.round?.state
  }

  /** Resolves when no sub-node is running, even if the root has not awaited its calls. */
  get untilIdle(): Promise<unknown> | undefined {
    return this.lastCall
  }

  find(name: string): SubNode {
    return this.loop.subNodeOf(this.root, name)
  }

  /**
   * Calls take turns. One that was answered before the root ran again gets that answer, in whatever order it comes.
   * Ask for static data again afterwards.
   */
  run(call: SubNodeCall): Promise<SubNodeResult> {
    const key = digestOf(call.node, call.toolCall ?? call.items)
    const number = this.count(`call ${key}`)
    const result = Promise.resolve(this.lastCall).then(() => this.resultOf(call, key, number))
    this.lastCall = result.catch(() => {})
    return result
  }

  /** With `recurs`, a root that runs again will note this success again, and it is recorded only the first time. */
  note(node: string, run: NotedRun, recurs: boolean): void {
    if (!recurs || run.error) return void this.loop.recordSubNode(this.root, node, run)
    const tally = this.tallyOf(node)
    if (this.count(`note ${node}`) >= tally[1] && this.loop.recordSubNode(this.root, node, run)) tally[1]++
  }

  /** Says that the node's last noted run will really be made again if the root runs again. */
  expectAgain(node: string): void {
    this.tallyOf(node)[1]--
  }

  /** Forgets what has been done, so that all calls from now on are made. */
  beginRound(state?: Json): void {
    this.counts = undefined
    this.root.round = {state, answers: [], noted: []}
  }

  /** For Retry On Fail. As in n8n, a root that works in rounds repeats only its own part of the last. */
  beginTry(): void {
    const {round} = this.root
    this.counts = undefined
    this.root.round = round?.state === undefined ? undefined : {...round, noted: []}
  }

  private async resultOf(call: SubNodeCall, key: string, number: number): Promise<SubNodeResult> {
    const answer = (): NodeRun | undefined => {
      const [, runIndex = -1] = roundOf(this.root).answers.filter(([each]) => each === key)[number] ?? []
      return this.runData[call.node]?.[runIndex]
    }
    if (!this.pause && !answer()) {
      const outcome = await this.loop.runSubNode(this.root, call, key)
      if (outcome?.status === 'waiting') this.pause = outcome.pause
    }
    if (this.pause) return {status: 'waiting', pause: this.pause}
    const run = answer()
    if (!run) throw new NodeOperationError('The execution was stopped')
    const {error, data} = run
    return error ? {status: 'error', error} : {status: 'success', items: data?.[call.kind]?.[0] ?? []}
  }

  /** Gives how often it had been counted before. */
  private count(what: string): number {
    this.counts ??= new Map()
    const before = this.counts.get(what) ?? 0
    this.counts.set(what, before + 1)
    return before
  }

  private tallyOf(node: string): Round['noted'][number] {
    const {noted} = roundOf(this.root)
    const tally = noted.find(([name]) => name === node) ?? [node, 0]
    if (!noted.includes(tally)) noted.push(tally)
    return tally
  }
}
