import type {Database} from '../../store/database.js'
import type {StaticChange} from '../../store/queries/static-data.js'
import {deferred, type MaybePromise} from '../../support/async.js'
import type {Clock} from '../../support/clock.js'
import type {JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import type {Assignment} from '../admission/launch.js'
import {HeldStaticData} from '../data/static-data.js'
import type {StaticDataTurns} from '../data/static-data-turns.js'
import type {Progress} from './progress.js'
import type {Stop} from './stop.js'

/** A node that has lost this many races in a row is being outrun by another process. */
const PATIENT_LOSSES = 3

export interface StaticDataParts {
  readonly assignment: Pick<Assignment, 'version' | 'run' | 'origin'>
  readonly database: Database
  readonly clock: Clock
  readonly turns: StaticDataTurns
  readonly progress: Progress
  readonly stop: Stop
}

/**
 * Static data as the nodes of one execution see it. Each node gets it as it is stored then, and keeps that view through
 * its tries. Nodes that lose a race for it take turns in this process, so that they do not go on racing each other.
 */
export class NodeStaticData {
  private held: HeldStaticData | undefined
  private view: Promise<JsonObject> | undefined
  private endTurn: (() => void) | undefined
  private loadedAt = 0
  private losses = 0
  /** As it was before the node that is using static data, which may have to run again. */
  private customDataBefore: Record<string, string> | undefined
  /** Whether the running node has reached the outside world, so that it cannot be run again. */
  private hasCalledOut = false

  constructor(private readonly parts: StaticDataParts) {}

  private get workflowId(): string {
    return this.parts.assignment.version.workflowId
  }

  /** For the running node to change in place. */
  async load(): Promise<JsonObject> {
    const {progress, stop} = this.parts
    const saving = progress.saveStaticData()
    if (saving) await saving
    // Nobody would end a turn that was taken after the loop has been left.
    stop.throwIfRequested()
    this.view ??= this.openView()
    return this.view
  }

  noteCallOut(): void {
    this.hasCalledOut = true
    this.giveUpTurn()
  }

  /** Ends the node's view. Gives false if the node must run again, because what it read has changed since. */
  settle(items: readonly Item[] | undefined): MaybePromise<boolean> {
    const {hasCalledOut} = this
    this.hasCalledOut = false
    // A trial saves none of its changes, so all its nodes share one view.
    if (!this.view || this.parts.assignment.origin?.isTrial) return true
    const change = this.held?.takeChange()
    this.held = this.view = undefined
    if (change && !hasCalledOut) return this.commit(items, change)
    if (change) this.parts.progress.noteStaticData(change)
    this.giveUpTurn()
    return true
  }

  giveUpTurn(): void {
    this.endTurn?.()
    this.endTurn = undefined
    this.losses = 0
  }

  /** A node that may be run again joins the line if there is one, or it could starve those that wait in it. */
  private async openView(): Promise<JsonObject> {
    const {assignment, database, clock, turns} = this.parts
    this.customDataBefore = {...assignment.run.resultData.metadata}
    const mayRunAgain = !this.hasCalledOut && !assignment.origin?.isTrial
    if (mayRunAgain && !this.endTurn && turns.isHeld(this.workflowId)) await this.takeTurn()
    this.loadedAt = clock.monotonic()
    this.held = new HeldStaticData(this.workflowId, database)
    return this.held.load()
  }

  private async commit(items: readonly Item[] | undefined, change: StaticChange): Promise<boolean> {
    const {assignment, progress, stop} = this.parts
    const outcome = await progress.saveNodeResult(items ? {kind: 'items', items} : {kind: 'runAgain'}, change)
    if (outcome === 'conflict') assignment.run.resultData.metadata = this.customDataBefore ?? {}
    if (outcome === 'conflict' && !stop.reason) await this.untilNextTry()
    else this.giveUpTurn()
    return outcome === true
  }

  private async untilNextTry(): Promise<void> {
    const tookMs = this.parts.clock.monotonic() - this.loadedAt
    if (!this.endTurn) await this.takeTurn()
    if (++this.losses >= PATIENT_LOSSES) this.parts.turns.reserveElsewhere(this.workflowId, 3 * tookMs)
  }

  /** Resolves when no other node of the workflow in this process is ahead, or when the place is given up. */
  private takeTurn(): Promise<void> {
    const {promise, resolve} = deferred()
    const leave = this.parts.turns.claim(this.workflowId, resolve)
    this.endTurn = () => {
      leave()
      resolve()
    }
    return promise
  }
}
