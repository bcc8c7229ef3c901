import {savePolicy} from '../../../store/queries/policies.js'
import {saveSource} from '../../../store/queries/sources.js'
import type {Query} from '../../../store/sql.js'
import {digestOf} from '../../../support/digest.js'
import {BatonError} from '../../../support/errors.js'
import type {Folder} from '../../../workflow/folder.js'
import {applyChanges, type Change} from '../changes.js'
import type {Deployment} from '../deployment.js'
import {WorkflowRefused} from '../publishing.js'
import type {Tags} from '../tags.js'
import {type PlanOptions, type PlanParts, planDeploy, type Step, type WorkflowOutcome} from './plan.js'

export interface DeployerParts extends PlanParts {
  readonly deployment: Deployment
  readonly tags: Tags
}

export interface Plan {
  readonly workflows: WorkflowOutcome[]
  /** Stands for all of the above. */
  readonly digest: string
}

export interface DeployOptions extends Pick<PlanOptions, 'prune' | 'pruneLimit'> {
  readonly message?: string
  /** The digest of the plan that was agreed to. The deploy is refused if it would now do anything else. */
  readonly expect?: string
  /** Credentials and the like are often added once a server is up, so a boot goes ahead without them. */
  readonly isBoot?: boolean
}

/** Makes the instance match a folder of workflows, in one transaction. */
export class Deployer {
  constructor(private readonly parts: DeployerParts) {}

  async plan(folder: Folder, options: PlanOptions = {}): Promise<Plan> {
    return planOf(await planDeploy(folder, options, await this.parts.deployment.refresh(), this.parts))
  }

  /** Gives what was done. It holds in every process once this resolves. */
  async deploy(folder: Folder, {prune, pruneLimit, message, expect, isBoot}: DeployOptions = {}): Promise<Plan> {
    let steps: Step[] = []
    await this.parts.deployment.edit(async (revision) => {
      steps = await planDeploy(folder, {prune, pruneLimit}, revision, this.parts)
      for (const {outcome} of steps) refuseFlawed(outcome, isBoot)
      if (expect && expect !== planOf(steps).digest) {
        throw new BatonError(
          'conflict',
          'plan-outdated',
          'The instance has changed meanwhile, so nothing was deployed.',
        )
      }
      const changes = steps.flatMap(({change}): Change[] => {
        if (!change?.occasion) return change ? [change] : []
        return [{...change, occasion: {...change.occasion, cause: isBoot ? 'boot' : 'deploy', message}}]
      })
      const hasWork = steps.some(({change, policy, tags, source}) => change || policy || tags || source)
      return hasWork ? () => applyChanges(changes, this.saveBelongings(steps)) : undefined
    })
    return planOf(steps)
  }

  private *saveBelongings(steps: readonly Step[]): Query<void> {
    for (const {policy, source} of steps) {
      if (policy) yield* savePolicy(policy)
      if (source) yield* saveSource(source)
    }
    yield* this.parts.tags.attachByName(new Map(steps.flatMap(({outcome, tags}) => (tags ? [[outcome.id, tags]] : []))))
  }
}

function planOf(steps: readonly Step[]): Plan {
  const workflows = steps.map(({outcome}) => outcome)
  return {workflows, digest: digestOf(workflows)}
}

function refuseFlawed({id, name, file, refusals, lacks}: WorkflowOutcome, isBoot = false): void {
  const [problem] = isBoot ? refusals : [...refusals, ...lacks]
  if (problem) throw new WorkflowRefused(id, name, problem).in(file)
}
