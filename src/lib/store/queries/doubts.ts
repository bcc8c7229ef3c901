import {NOT_SUCCESS, STATUS} from '../execution-row.js'
import {type Query, rows} from '../sql.js'
import {type CallInDoubt, callsInDoubt} from './effects.js'

export interface OwnedCall extends CallInDoubt {
  readonly executionId: string
}

/** An execution's calls in doubt, and those of the sub-workflows that were cut short while it awaited them. */
export function* callsInDoubtFrom(id: string): Query<OwnedCall[]> {
  const calls: OwnedCall[] = []
  const family = [id]
  for (const executionId of family) {
    for (const call of yield* callsInDoubt(executionId)) calls.push({...call, executionId})
    const children = yield* rows<{id: string}>(
      `SELECT CAST(id AS TEXT) AS id FROM baton_execution
       WHERE parent_id = ? AND relation = 'awaited' AND ${NOT_SUCCESS} AND ${STATUS} IN ('crashed', 'canceled')`,
      executionId,
    )
    for (const child of children) family.push(child.id)
  }
  return calls
}
