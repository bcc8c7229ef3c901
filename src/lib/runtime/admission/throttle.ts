import type {Database} from '../../store/database.js'
import type {Queued} from '../../store/execution-row.js'
import {hasHeldRuns, type Release, release} from '../../store/queries/policies.js'
import type {Clock} from '../../support/clock.js'
import {EVERY_SECOND} from '../../support/duty.js'
import {isUnavailable, messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import type {Deployment} from '../workflows/deployment.js'

export interface ThrottleParts {
  readonly database: Database
  readonly deployment: Deployment
  readonly clock: Clock
  readonly log: Logger
  /** False for a command, which must not start the runs that a server has left waiting. */
  readonly obeysPolicies: boolean
  enqueue(row: Queued): void
}

/** A workflow whose runs are being released, or are waiting for its rate. */
interface Round {
  isWantedAgain: boolean
  cancelTimer?: () => void
}

/**
 * Holds workflows to their policies' limits, across all processes. Their runs stay `new` with no job until they are
 * released, which any process may ask the database to do.
 */
export class Throttle {
  private readonly rounds = new Map<string, Round>()
  private isStopped = false

  constructor(private readonly parts: ThrottleParts) {}

  limits(workflowId: string, revision = this.parts.deployment.current): boolean {
    const policy = revision.policies.get(workflowId)
    return this.parts.obeysPolicies && Boolean(policy?.concurrency ?? policy?.rateCount)
  }

  /** Call it when one of the workflow's runs has been queued, or has stopped running. */
  reconsider(workflowId: string): void {
    if (this.isStopped || !this.limits(workflowId) || this.parts.deployment.current.isPaused) return
    const round = this.rounds.get(workflowId)
    if (round) round.isWantedAgain = true
    else void this.release(workflowId)
  }

  /** Makes up for a process that was lost before it could ask, and for a policy that has changed. */
  async reconsiderAll(): Promise<void> {
    const {deployment, database} = this.parts
    for (const workflowId of deployment.current.policies.keys()) {
      if (this.limits(workflowId) && (await database.read(() => hasHeldRuns(workflowId)))) this.reconsider(workflowId)
    }
  }

  stop(): void {
    this.isStopped = true
    for (const workflowId of this.rounds.keys()) this.endRound(workflowId)
  }

  private async release(workflowId: string): Promise<void> {
    const {database, clock, log, enqueue} = this.parts
    const round: Round = {isWantedAgain: false}
    this.rounds.set(workflowId, round)
    const {runs, againAt} = await database
      .writeAlone(() => release(workflowId, clock.now()))
      .catch((error): Release => {
        log[isUnavailable(error) ? 'debug' : 'warn'](`Held runs were not released: ${messageOf(error)}`, {workflowId})
        return {runs: []}
      })
    for (const run of runs) enqueue(run)
    const again = (): void => {
      this.endRound(workflowId)
      this.reconsider(workflowId)
    }
    // A timer also has to heed a rate that is raised meanwhile, so it is never long.
    if (againAt !== undefined && !this.isStopped) {
      round.cancelTimer = clock.after(Math.min(againAt - clock.now(), EVERY_SECOND), again)
    } else if (round.isWantedAgain) again()
    else this.endRound(workflowId)
  }

  private endRound(workflowId: string): void {
    this.rounds.get(workflowId)?.cancelTimer?.()
    this.rounds.delete(workflowId)
  }
}
