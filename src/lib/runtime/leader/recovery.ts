import type {Database} from '../../store/database.js'
import type {ExecutionRow} from '../../store/execution-row.js'
import {forget, runningRows} from '../../store/queries/owners.js'
import {takeOverSleepers} from '../../store/queries/progress.js'
import type {Clock} from '../../support/clock.js'
import type {Logger} from '../../support/log.js'
import type {Endings} from '../execution/endings.js'

export interface RecoveryParts {
  readonly database: Database
  readonly endings: Endings
  readonly clock: Clock
  readonly log: Logger
}

/** Decides what becomes of executions whose process is lost. */
export class Recovery {
  constructor(private readonly parts: RecoveryParts) {}

  /**
   * Settles the running rows of an owner that is gone. One that was sleeping in a Wait becomes `waiting`, as do the
   * ancestors that await it; the rest end `crashed`. Any process may call this, and several at once.
   */
  async settleLost(ownerId: string, cause: string): Promise<void> {
    await this.settleRows(await this.parts.database.read(() => runningRows(ownerId)), cause)
    await this.parts.database.write(() => forget(ownerId))
  }

  /** Takes over the Waits that are due, from an owner that may yet be alive. Unlike a crash, this loses nothing. */
  async takeOverDueWaits(ownerId: string): Promise<void> {
    const rows = await this.parts.database.read(() => runningRows(ownerId))
    await this.putToWait(sleepingChains(rows).filter(([{waitTill}]) => (waitTill as number) <= this.parts.clock.now()))
  }

  /** `rows` must have children before their parents. */
  async settleRows(rows: readonly ExecutionRow[], cause: string): Promise<void> {
    const chains = sleepingChains(rows)
    const spared = new Set(chains.flat())
    const error = {name: 'WorkflowCrashedError', message: `The execution was lost: ${cause}`}
    const crash = async (row: ExecutionRow): Promise<void> => {
      if (await this.parts.endings.endFromOutside(row, 'crashed', error))
        this.parts.log.warn(error.message, {executionId: row.id})
    }
    const crashedChildren = new Map<string | null, Promise<void>>()
    const crashes = rows
      .filter((row) => !spared.has(row))
      .map((row) => {
        // A parent that ended first would cancel its child, which has crashed.
        const crashed = (crashedChildren.get(row.id) ?? Promise.resolve()).then(() => crash(row))
        if (row.relation === 'awaited') crashedChildren.set(row.parentId, crashed)
        return crashed
      })
    await Promise.all([...crashes, this.putToWait(chains)])
  }

  private async putToWait(chains: readonly Chain[]): Promise<void> {
    const {database, clock} = this.parts
    await Promise.all(chains.map((chain) => database.write(() => takeOverSleepers(chain, clock.now()))))
  }
}

/** A row that sleeps in a Wait, and then the ancestors that await it. */
type Chain = [ExecutionRow, ...ExecutionRow[]]

function sleepingChains(rows: readonly ExecutionRow[]): Chain[] {
  const byId = new Map<string | null, ExecutionRow>(rows.map((row) => [row.id, row]))
  const chainFrom = (row: ExecutionRow): Chain => {
    const parent = row.relation === 'awaited' && byId.get(row.parentId)
    return parent ? [row, ...chainFrom(parent)] : [row]
  }
  return rows.filter(({waitTill}) => waitTill !== null).map(chainFrom)
}
