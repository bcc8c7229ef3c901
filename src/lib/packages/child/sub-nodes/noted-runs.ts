import {toRunError} from '../../../engine/errors.js'
import type {WorkflowNode} from '../../../workflow/definition.js'
import type {Peer} from '../../call-channel.js'
import type {SubNodeRun, SubNodeServices} from '../../protocol.js'
import {activity, currentItem} from '../activity.js'
import {serialize} from '../node-call.js'

interface OpenRun extends Pick<SubNodeRun, 'kind' | 'itemIndex' | 'input' | 'recurs'> {
  readonly startedAt: number
  ended?: SubNodeRun
}

/** The runs that one sub-node says it makes. They are recorded once they have ended, in the order of their starts. */
export class NotedRuns {
  private readonly runs = new Map<number, OpenRun>()
  private opened = 0

  constructor(
    private readonly node: WorkflowNode,
    private readonly parent: Peer<SubNodeServices>,
  ) {}

  get nextIndex(): number {
    return this.opened
  }

  /** Gives the index by which it is closed. */
  open(kind: string, input?: unknown): number {
    const recurs = !activity.getStore()?.isWithinEffect
    this.runs.set(this.opened, {
      kind,
      itemIndex: currentItem(),
      input: serialize(input),
      startedAt: performance.now(),
      recurs,
    })
    return this.opened++
  }

  /** `outcome` is the items by output, or else what went wrong. */
  close(index: number, outcome: unknown): void {
    const run = this.runs.get(index)
    if (!run) return
    const {kind, itemIndex, input, recurs, startedAt} = run
    const result = Array.isArray(outcome) ? {output: serialize(outcome)} : {error: toRunError(outcome, this.node)}
    const executionTime = Math.round(performance.now() - startedAt)
    run.ended = {node: this.node.name, kind, itemIndex, input, recurs, executionTime, ...result}
    for (const [first, {ended}] of this.runs) {
      if (!ended) return
      this.runs.delete(first)
      this.record(ended)
    }
  }

  /** For when the root has ended. A run that is still open leaves no record. */
  flush(): void {
    for (const {ended} of this.runs.values()) if (ended) this.record(ended)
    this.runs.clear()
  }

  private record(run: SubNodeRun): void {
    // It may end after its root has.
    this.parent.call('noteRun', run).catch(() => {})
  }
}
