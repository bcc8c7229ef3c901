import type {Database} from '../../store/database.js'
import type {StaticChange} from '../../store/queries/static-data.js'
import {deferred} from '../../support/async.js'
import type {JsonObject} from '../../support/json.js'
import {HeldStaticData} from './static-data.js'
import type {StaticDataTurns} from './static-data-turns.js'

/** A node that has lost this many races in a row is being outrun by another process. */
const PATIENT_LOSSES = 3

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

  constructor(
    private readonly workflowId: string,
    private readonly database: Database,
    private readonly turns: StaticDataTurns,
  ) {}

  /** Whether the node that is running has asked for it. */
  get isInUse(): boolean {
    return this.view !== undefined
  }

  /** A node that may be run again joins the line if there is one, or it could starve those that wait in it. */
  load(mayRunAgain: boolean): Promise<JsonObject> {
    this.view ??= (async () => {
      if (mayRunAgain && !this.endTurn && this.turns.isHeld(this.workflowId)) await this.takeTurn()
      this.loadedAt = performance.now()
      this.held = new HeldStaticData(this.workflowId, this.database)
      return this.held.load()
    })()
    return this.view
  }

  /** Ends the node's view, and gives what it has changed. */
  takeChange(): StaticChange | undefined {
    const change = this.held?.takeChange()
    this.held = this.view = undefined
    return change
  }

  /** After a conflict: resolves when the node should run again. */
  async untilNextTry(): Promise<void> {
    const tookMs = performance.now() - this.loadedAt
    if (!this.endTurn) await this.takeTurn()
    if (++this.losses >= PATIENT_LOSSES) this.turns.reserveElsewhere(this.workflowId, 3 * tookMs)
  }

  giveUpTurn(): void {
    this.endTurn?.()
    this.endTurn = undefined
    this.losses = 0
  }

  /** Resolves when no other node of the workflow in this process is ahead, or when the place is given up. */
  private takeTurn(): Promise<void> {
    const {promise, resolve} = deferred()
    const leave = this.turns.claim(this.workflowId, resolve)
    this.endTurn = () => {
      leave()
      resolve()
    }
    return promise
  }
}
