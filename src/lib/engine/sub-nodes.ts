import type {Item, RunData, RunError} from '../workflow/items.js'
import {NodeOperationError} from './errors.js'
import type {Pause, RunOutcome} from './host.js'
import type {StackEntry} from './run-object.js'

/** What a root asks of one of the nodes beneath it. */
export interface SubNodeCall {
  readonly node: string
  /** The kind of connection that joins the two, such as `ai_tool`. The sub-node's items are recorded under it. */
  readonly kind: string
  readonly items: Item[]
}

export type SubNodeResult =
  | {readonly status: 'success'; readonly items: readonly Item[]}
  | {readonly status: 'error'; readonly error: RunError}
  /** The root must return this pause. After the wait it runs again, and its calls get the results that they had. */
  | {readonly status: 'waiting'; readonly pause: Pause}

/** As much of the loop as a root needs. */
export interface Loop {
  /** Runs the sub-node while its root stays on the stack. Gives an outcome only if the execution leaves the loop. */
  runSubNode(root: StackEntry, call: SubNodeCall): Promise<RunOutcome | undefined>
}

/** How one run of a root runs the nodes beneath it. Which of them have answered is kept in the run object. */
export class SubNodes {
  private callsMade = 0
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

  /** Calls take turns in the order in which they are made. Ask for static data again after one. */
  run(call: SubNodeCall): Promise<SubNodeResult> {
    const number = this.callsMade++
    const result = Promise.resolve(this.lastCall).then(() => this.resultOf(number, call))
    // A call that is refused has no answer to be found by, so the root can make no later ones.
    this.lastCall = result
    return result
  }

  /** Resolves when no sub-node is running, even if the root has not awaited its calls. */
  get untilIdle(): Promise<unknown> | undefined {
    return this.lastCall?.catch(() => {})
  }

  /** For Retry On Fail, which runs the sub-nodes again too. */
  startOver(): void {
    this.callsMade = 0
    this.lastCall = this.root.answeredBy = undefined
  }

  private async resultOf(number: number, call: SubNodeCall): Promise<SubNodeResult> {
    if (!this.pause && !this.root.answeredBy?.[number]) {
      const outcome = await this.loop.runSubNode(this.root, call)
      if (outcome?.status === 'waiting') this.pause = outcome.pause
      else if (outcome) throw new NodeOperationError('The execution was stopped')
    }
    if (this.pause) return {status: 'waiting', pause: this.pause}
    const [node = '', runIndex = 0] = this.root.answeredBy?.[number] ?? []
    const run = node === call.node ? this.runData[node]?.[runIndex] : undefined
    if (!run) throw new NodeOperationError(`When it last ran, the node called "${node}" here, not "${call.node}"`)
    const {error, data} = run
    return error ? {status: 'error', error} : {status: 'success', items: data?.[call.kind]?.[0] ?? []}
  }
}
