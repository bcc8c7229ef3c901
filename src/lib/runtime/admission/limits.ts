import type {ExecutionSettings} from '../../config/executions.js'
import {NodeOperationError} from '../../engine/errors.js'
import type {Database} from '../../store/database.js'
import {countQueued} from '../../store/queries/executions.js'
import {BatonError} from '../../support/errors.js'
import type {Version} from '../workflows/versions.js'
import type {Lane} from './queues.js'

/** How many executions one process runs at once when no limit is set. More than that wait as rows, not in memory. */
export const MAX_IN_PROCESS = 10_000

/** The limit that the operator has set for each lane of a process in regular mode. */
export function laneLimits(settings: ExecutionSettings): Readonly<Record<Lane, number | undefined>> {
  return {production: settings.productionLimit, evaluation: settings.evaluationLimit, unlimited: undefined}
}

/** How many executions are queued, as of the last count. */
export class Backlog {
  private queued = 0

  constructor(
    private readonly database: Database,
    private readonly maxQueued: number,
  ) {}

  /** By their rows, since not every one has a job. */
  async count(): Promise<void> {
    this.queued = await this.database.read(countQueued)
  }

  assertRoom(): void {
    if (this.queued < this.maxQueued) return
    const message = `${this.maxQueued} executions are already queued; try again later.`
    throw new BatonError('unavailable', 'backlog-full', message)
  }
}

export function assertDepth(depth: number, {maxDepth}: ExecutionSettings): void {
  if (depth <= maxDepth) return
  throw new NodeOperationError(`Sub-workflows are nested more than ${maxDepth} deep`, {
    description: 'A workflow may be calling itself without end. BATON_MAX_SUBWORKFLOW_DEPTH sets the limit.',
  })
}

/** Why one workflow may not start another, if it may not. All of an instance's workflows have the same owner. */
export function callRefusal(callee: Version, callerId: string, instance: ExecutionSettings): string | undefined {
  const {name, settings} = callee.definition
  const policy = settings.callerPolicy ?? instance.callerPolicy
  const isListed = (): boolean => `${settings.callerIds ?? ''}`.split(',').some((id) => id.trim() === callerId)
  if (callee.workflowId === callerId || (policy !== 'none' && (policy !== 'workflowsFromAList' || isListed()))) return
  return `Workflow "${name}" (${callee.workflowId}) cannot be called by this workflow: its caller policy is ${policy}`
}
