import type {RunError} from '../../workflow/items.js'
import {type CallerAddress, IS_LIVE, type Queued} from '../execution-row.js'
import {parseOrUndefined, type Query, row, rows} from '../sql.js'
import {wake} from './admission.js'

/**
 * Both a parent that pauses and a child that ends call this, and each locks the parent's row before it looks at the
 * children. So whichever comes last sees what the others did, and the parent wakes once.
 */
export function* wakeIfChildrenEnded(id: string): Query<Queued | undefined> {
  const parent = yield* row<{status: string; waitFor: string | null; epoch: number}>(
    'SELECT status, wait_for AS "waitFor", epoch FROM baton_execution WHERE id = ? FOR UPDATE',
    id,
  )
  if (parent?.status !== 'waiting' || parent.waitFor !== 'children') return undefined
  const sql = `SELECT 1 FROM baton_execution WHERE parent_id = ? AND relation = 'awaited' AND ${IS_LIVE} LIMIT 1`
  return (yield* row(sql, id)) ? undefined : yield* wake({id, epoch: parent.epoch, wake: {kind: 'runAgain'}})
}

export interface Canceled {
  readonly id: string
  readonly workflowId: string
  readonly owner: string | null
  readonly caller?: CallerAddress
}

/** Cancels all that an ended execution was awaiting, at any depth. */
export function* cancelDescendants(id: string, at: number, error: RunError): Query<Canceled[]> {
  const canceled: Canceled[] = []
  for (let parents = [Number(id)]; parents.length; ) {
    const children = yield* rows<{id: number; workflowId: string; owner: string | null; caller: string | null}>(
      `UPDATE baton_execution SET status = 'canceled', stopped_at = ?, wait_for = NULL, wait_till = NULL, error = ?
       WHERE parent_id IN (...?) AND relation = 'awaited' AND ${IS_LIVE}
       RETURNING id, workflow_id AS "workflowId", owner, caller`,
      at,
      JSON.stringify(error),
      parents,
    )
    for (const child of children) {
      canceled.push({...child, id: `${child.id}`, caller: parseOrUndefined(child.caller)})
    }
    parents = children.map((child) => child.id)
  }
  return canceled
}
