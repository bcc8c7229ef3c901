import type {Database} from '../../store/database.js'
import type {CallerAddress} from '../../store/execution-row.js'
import {forget, type RunningRow, runningRows} from '../../store/queries/owners.js'
import {type Chain, type LostRow, recover, takeOverSleepers} from '../../store/queries/recovery.js'
import {parseOrUndefined} from '../../store/sql.js'
import type {Clock} from '../../support/clock.js'
import type {Logger} from '../../support/log.js'
import type {Messages} from '../../transport/messages.js'
import type {Queues} from '../admission/queues.js'
import {failing} from '../callers/replies.js'
import type {Endings} from '../execution/endings.js'
import type {Observer} from '../observe/events.js'

/** An execution that is lost this often may be what kills its process, and ends `crashed`. */
const MAX_LOSSES = 3

export interface RecoveryParts {
  readonly database: Database
  readonly endings: Endings
  readonly queues: Queues
  readonly messages: Messages
  readonly clock: Clock
  readonly log: Logger
  readonly observe: Observer | undefined
}

/** Decides what becomes of executions whose process is lost. Any process may call it, and several at once. */
export class Recovery {
  constructor(private readonly parts: RecoveryParts) {}

  /** Settles the running rows of an owner that is gone. */
  async settleLost(ownerId: string, cause: string): Promise<void> {
    const {database} = this.parts
    await this.settleRows(await database.read(() => runningRows(ownerId)), cause)
    await database.write(() => forget(ownerId))
  }

  /** Takes over the Waits that are due, from an owner that may yet be alive. Unlike a crash, this loses nothing. */
  async takeOverDueWaits(ownerId: string): Promise<void> {
    const {database, clock} = this.parts
    const chains = chainsOf(await database.read(() => runningRows(ownerId)))
    const due = chains.filter(([{waitTill}]) => waitTill !== null && waitTill <= clock.now())
    await Promise.all(due.map((chain) => this.putToWait(chain)))
  }

  /** One that was sleeping in a Wait becomes `waiting`. The others are queued again where they may be, or end `crashed`. */
  async settleRows(rows: readonly RunningRow[], cause: string): Promise<void> {
    const settling = chainsOf(rows).map((chain) =>
      chain[0].waitTill === null ? this.recoverOrCrash(chain, cause) : this.putToWait(chain),
    )
    // One that cannot be settled yet holds up no other.
    for (const outcome of await Promise.allSettled(settling)) if (outcome.status === 'rejected') throw outcome.reason
  }

  private async putToWait(chain: Chain): Promise<void> {
    const {database, clock, observe} = this.parts
    if (!(await database.write(() => takeOverSleepers(chain, clock.now())))) return
    for (const row of chain) void observe?.({type: 'settled', row, outcome: 'waiting'})
  }

  private async recoverOrCrash(chain: Chain, cause: string): Promise<void> {
    const {database, queues, clock, log} = this.parts
    if (chain.some(({recovery}) => !recovery)) return this.crash(chain, cause, undefined)
    if (chain.some(({losses}) => losses + 1 >= MAX_LOSSES)) {
      return this.crash(chain, cause, `It was not recovered again, as it has been lost ${MAX_LOSSES} times.`)
    }
    const outcome = await database.write(() => recover(chain, cause, clock.now()))
    if (!outcome) return
    if ('unrepeatable' in outcome) {
      return this.crash(chain, cause, `It was not recovered, as this may have happened: ${outcome.unrepeatable.label}`)
    }
    queues.enqueue(outcome.queued)
    for (const row of chain) {
      log.warn(`The execution was lost, and goes on: ${cause}`, {executionId: row.id})
      void this.parts.observe?.({type: 'settled', row, outcome: 'recovered'})
      if (!row.keepsCaller) this.endStream(row)
    }
  }

  /** One after another, as a parent that ended first would cancel its child, which has crashed. */
  private async crash(chain: Chain, cause: string, description: string | undefined): Promise<void> {
    const {endings, log} = this.parts
    const error = {name: 'WorkflowCrashedError', message: `The execution was lost: ${cause}`, description}
    for (const row of chain) {
      if (await endings.endFromOutside(row, 'crashed', error)) log.warn(error.message, {executionId: row.id})
    }
  }

  private endStream({id, caller}: LostRow): void {
    const address = parseOrUndefined<CallerAddress>(caller)
    if (!address) return
    const answer = failing(address.reply, 500, `Execution ${id} was lost, and goes on without this stream`)
    this.parts.messages.send(address.processId, {type: 'job-finished', callId: address.callId, ...answer})
  }
}

/** Each row that awaits none of the others, with the ancestors that await it. */
function chainsOf(rows: readonly RunningRow[]): Chain[] {
  const byId = new Map<string | null, RunningRow>(rows.map((row) => [row.id, row]))
  const chainFrom = (row: RunningRow): Chain => {
    const parent = row.relation === 'awaited' && byId.get(row.parentId)
    const lost = {...row, keepsCaller: row.recovery !== null && !isStreaming(row)}
    return parent ? [lost, ...chainFrom(parent)] : [lost]
  }
  const parents = new Set(rows.flatMap(({relation, parentId}) => (relation === 'awaited' ? parentId : [])))
  return rows.filter(({id}) => !parents.has(id)).map(chainFrom)
}

/** Nobody knows how much of a stream its caller has had, so it cannot be taken up again. */
function isStreaming({caller}: RunningRow): boolean {
  return parseOrUndefined<CallerAddress>(caller)?.reply.mode === 'streaming'
}
