import type {Database} from '../../store/database.js'
import {backlogByWorkflow} from '../../store/queries/backlog.js'
import {runsUnderWay} from '../../store/queries/policies.js'
import {findWorkflow} from '../../store/queries/workflows.js'
import type {Query} from '../../store/sql.js'
import type {Revision} from '../workflows/deployment.js'
import {policyOf} from '../workflows/policies.js'

const MAX_LISTED = 10

export const HOLDS = ['pause', 'concurrency', 'rate', 'workers'] as const

interface Hold {
  readonly heldBy: (typeof HOLDS)[number]
  /** The policy's value, where that is what holds. */
  readonly limit: number | string | null
}

export interface WorkflowBacklog extends Hold {
  readonly workflowId: string
  readonly name: string | null
  readonly count: number
}

export interface Backlog {
  /** The longest queues, longest first. */
  readonly workflows: WorkflowBacklog[]
  readonly others: {readonly workflows: number; readonly count: number}
}

/** What is queued by workflow, and why it has not started. */
export function readBacklog(database: Database, revision: Revision): Promise<Backlog> {
  return database.read(function* (): Query<Backlog> {
    const all = yield* backlogByWorkflow()
    const workflows: WorkflowBacklog[] = []
    for (const {workflowId, count} of all.slice(0, MAX_LISTED)) {
      const name = (yield* findWorkflow(workflowId))?.name ?? null
      workflows.push({workflowId, name, count, ...(yield* holdOn(workflowId, revision))})
    }
    const others = all.slice(MAX_LISTED)
    return {workflows, others: {workflows: others.length, count: others.reduce((sum, {count}) => sum + count, 0)}}
  })
}

/** What keeps the workflow's next run from starting. */
function* holdOn(workflowId: string, {isPaused, policies}: Revision): Query<Hold> {
  if (isPaused) return {heldBy: 'pause', limit: null}
  const policy = policies.get(workflowId)
  if (policy) {
    const {concurrency, rate} = policyOf(policy)
    const {released, running} = yield* runsUnderWay(workflowId)
    if (concurrency && running >= concurrency) return {heldBy: 'concurrency', limit: concurrency}
    // A run that has been released has passed the policy, and lacks only a worker.
    if (rate && released === 0) return {heldBy: 'rate', limit: rate}
  }
  return {heldBy: 'workers', limit: null}
}
