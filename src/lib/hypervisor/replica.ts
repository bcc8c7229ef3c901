import type {ChildInfo} from '../transport/supervision.js'
import type {Child} from './child.js'
import type {ChildPlan} from './plan.js'

export interface RespawnPolicy {
  /** The wait after the second early end in a row. It doubles with each further one. */
  readonly firstDelayMs: number
  readonly maxDelayMs: number
  /** A child that has served for this long was not in a crash loop. */
  readonly stableAfterMs: number
  /** How many children in a row may end before they are ready. */
  readonly maxFailedBoots: number
}

export const RESPAWN_POLICY: RespawnPolicy = {
  firstDelayMs: 100,
  maxDelayMs: 5000,
  stableAfterMs: 5000,
  maxFailedBoots: 8,
}

/** One of the processes that a role is to have. It outlasts each child that runs as it. */
export class Replica {
  child?: Child
  respawns = 0
  lastExit?: ChildInfo['lastExit']
  private earlyEnds = 0
  private failedBoots = 0

  constructor(
    public plan: ChildPlan,
    private readonly policy: RespawnPolicy,
  ) {}

  /** Workflows are imported once: a later import would undo what has been deployed since. */
  noteReady(): void {
    this.plan = {...this.plan, argument: {concurrency: this.plan.argument.concurrency}}
    this.failedBoots = 0
  }

  /** Gives the wait before the next child, or `undefined` when there is no point in another. */
  noteLoss({readyAt}: Pick<Child, 'readyAt'>, now: number): number | undefined {
    const {firstDelayMs, maxDelayMs, stableAfterMs, maxFailedBoots} = this.policy
    if (readyAt === undefined && ++this.failedBoots >= maxFailedBoots) return undefined
    if (readyAt !== undefined && now - readyAt >= stableAfterMs) this.earlyEnds = 0
    return ++this.earlyEnds === 1 ? 0 : Math.min(maxDelayMs, firstDelayMs * 2 ** (this.earlyEnds - 2))
  }
}
