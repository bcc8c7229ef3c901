import type {RecoveryMode} from '../../config/executions.js'
import {type PolicyRow, savePolicy} from '../../store/queries/policies.js'
import type {Deployment, Revision} from './deployment.js'
import type {WorkflowLibrary} from './library.js'
import {readConcurrency, readRate, readRecovery, writeRate} from './policy-fields.js'

/** Null leaves a field to the instance. */
export interface Policy {
  readonly concurrency: number | null
  /** Such as `10/s`. */
  readonly rate: string | null
  readonly recovery: RecoveryMode | null
}

/** As it was given, and not yet checked. A field that is left out stays as it is, and null clears one. */
export type PolicyChange = {readonly [Field in keyof Policy]?: unknown}

export interface PoliciesParts {
  readonly deployment: Deployment
  readonly workflows: Pick<WorkflowLibrary, 'find'>
}

/** Workflows' own limits and recovery, which outlive their versions. */
export class Policies {
  constructor(private readonly parts: PoliciesParts) {}

  async get(workflowId: string): Promise<Policy> {
    await this.parts.workflows.find(workflowId)
    return policyOf(rowOf(await this.parts.deployment.refresh(), workflowId))
  }

  /** It holds in every process once this resolves. */
  async change(workflowId: string, change: PolicyChange): Promise<Policy> {
    const columns = columnsOf(change)
    await this.parts.deployment.edit(async (revision) => {
      await this.parts.workflows.find(workflowId)
      const before = rowOf(revision, workflowId)
      const after = {...before, ...columns}
      return JSON.stringify(after) === JSON.stringify(before) ? undefined : () => savePolicy(after)
    })
    return policyOf(rowOf(this.parts.deployment.current, workflowId))
  }
}

function rowOf({policies}: Revision, workflowId: string): PolicyRow {
  return policies.get(workflowId) ?? noPolicy(workflowId)
}

export function noPolicy(workflowId: string): PolicyRow {
  return {workflowId, concurrency: null, rateCount: null, rateMs: null, recovery: null}
}

export function policyOf({concurrency, rateCount, rateMs, recovery}: PolicyRow): Policy {
  return {concurrency, rate: rateCount && rateMs ? writeRate({rateCount, rateMs}) : null, recovery}
}

export function columnsOf({concurrency, rate, recovery}: PolicyChange): Partial<PolicyRow> {
  return {
    ...(concurrency !== undefined && {
      concurrency: concurrency === null ? null : readConcurrency(concurrency, 'concurrency'),
    }),
    ...(rate !== undefined && (rate === null ? {rateCount: null, rateMs: null} : readRate(rate, 'rate'))),
    ...(recovery !== undefined && {recovery: recovery === null ? null : readRecovery(recovery, 'recovery')}),
  }
}
