import type {ExecutionRow} from '../../store/execution-row.js'
import {forget, runningRows} from '../../store/queries/owners.js'
import {takeOverSleepers} from '../../store/queries/progress.js'
import {endFromOutside} from '../execution/endings.js'
import type {Services} from '../services.js'

/**
 * Settles the running rows of an owner that is gone. One that was sleeping in a Wait becomes `waiting`, as do the
 * ancestors that await it; the rest end `crashed`. Any process may call this, and several at once.
 */
export async function settleLost(ownerId: string, cause: string, services: Services): Promise<void> {
  await settleRows(await services.database.read(() => runningRows(ownerId)), cause, services)
  await services.database.write(() => forget(ownerId))
}

/** Takes over the Waits that are due, from an owner that may yet be alive. Unlike a crash, this loses nothing. */
export async function takeOverDueWaits(ownerId: string, services: Services): Promise<void> {
  const rows = await services.database.read(() => runningRows(ownerId))
  await putToWait(
    sleepingChains(rows).filter(([{waitTill}]) => (waitTill as number) <= Date.now()),
    services,
  )
}

/** `rows` must have children before their parents. */
export async function settleRows(rows: readonly ExecutionRow[], cause: string, services: Services): Promise<void> {
  const chains = sleepingChains(rows)
  const spared = new Set(chains.flat())
  const error = {name: 'WorkflowCrashedError', message: `The execution was lost: ${cause}`, timestamp: Date.now()}
  const crash = async (row: ExecutionRow): Promise<void> => {
    if (await endFromOutside(row, 'crashed', error, services)) services.log.warn(error.message, {executionId: row.id})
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
  await Promise.all([...crashes, putToWait(chains, services)])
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

async function putToWait(chains: readonly Chain[], {database}: Services): Promise<void> {
  await Promise.all(chains.map((chain) => database.write(() => takeOverSleepers(chain, Date.now()))))
}
