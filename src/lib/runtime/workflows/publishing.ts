import {expressionsIn} from '../../expressions/template.js'
import {BatonError, messageOf} from '../../support/errors.js'
import type {Problem} from '../../workflow/definition.js'
import type {EnvironmentParts} from '../execution/node-environment.js'
import {schedulesOf} from '../triggers/schedules.js'
import {TriggerNode} from '../triggers/trigger-node.js'
import type {Revision} from './deployment.js'
import {type Route, routesOf, signatureOf} from './routes.js'
import type {PlannedTrigger, Version} from './versions.js'

export function startsOnlyByHand(version: Version): boolean {
  return version.triggers.every(({trigger}) => trigger.kind === 'manual' || trigger.kind === 'evaluation')
}

/** The ids of the stored workflows that a version is known to call. */
export function calleesOf({plan}: Version): string[] {
  return [...plan.nodes.values()].flatMap(({node, type}) => (!node.disabled && type?.callee?.(node)) || [])
}

/** A published workflow, and what it uses another as. */
export interface Dependent {
  readonly id: string
  readonly name: string
  readonly use: 'sub-workflow' | 'error workflow'
}

/** A call whose target an expression computes is not found. */
export function dependentsAmong(versions: readonly Version[], id: string): Dependent[] {
  const dependents: Dependent[] = []
  for (const version of versions.filter(({workflowId}) => workflowId !== id)) {
    const {name, settings} = version.definition
    if (calleesOf(version).includes(id)) dependents.push({id: version.workflowId, name, use: 'sub-workflow'})
    if (settings.errorWorkflow === id) dependents.push({id: version.workflowId, name, use: 'error workflow'})
  }
  return dependents
}

/** Refuses versions that are to be published together, unless each can run beside all that stays published. */
export async function assertPublishable(
  versions: readonly Version[],
  revision: Revision,
  environment: EnvironmentParts,
): Promise<void> {
  const refusals = await refusalsOf(versions, revision, environment)
  for (const {workflowId, definition} of versions) {
    const [problem] = refusals.get(workflowId) ?? []
    if (problem) throw new WorkflowRefused(workflowId, definition.name, problem)
  }
}

export interface Circumstances {
  /** The workflows that are unpublished at the same time. */
  readonly leaving?: ReadonlySet<string>
  /** Set for a caller who may run nothing. A schedule that holds an expression then goes unchecked. */
  readonly runsNothing?: boolean
}

/** All the reasons why versions cannot be published together, by workflow id. */
export async function refusalsOf(
  versions: readonly Version[],
  revision: Revision,
  environment: EnvironmentParts,
  {leaving, runsNothing}: Circumstances = {},
): Promise<Map<string, Problem[]>> {
  const refusals = new Map<string, Problem[]>()
  if (versions.length === 0) return refusals
  const ids = new Set(versions.map(({workflowId}) => workflowId))
  const stays = (id: string): boolean => revision.published.has(id) && !ids.has(id) && !leaving?.has(id)
  const staying = (await revision.publishedVersions()).filter(({workflowId}) => stays(workflowId))
  const taken = new Map(staying.flatMap(routesOf).map((route) => [signatureOf(route.endpoint), route]))
  for (const version of versions) {
    const problems = ownProblems(version)
    if (problems.length === 0 && !(runsNothing && hasComputedSchedule(version)))
      problems.push(...(await scheduleProblems(version, environment)))
    for (const callee of new Set(calleesOf(version).filter((id) => !ids.has(id) && !stays(id)))) {
      const why = leaving?.has(callee) ? 'would no longer be' : 'is not'
      problems.push({
        node: null,
        code: 'unpublished-callee',
        message: `it calls workflow ${callee}, which ${why} published`,
      })
    }
    for (const route of version.problems.length > 0 ? [] : routesOf(version)) {
      const signature = signatureOf(route.endpoint)
      const rival = taken.get(signature)
      if (rival) problems.push(pathTaken(route, rival))
      else taken.set(signature, route)
    }
    refusals.set(version.workflowId, problems)
  }
  return refusals
}

function ownProblems(version: Version): Problem[] {
  if (version.problems.length > 0) return [...version.problems]
  if (startsOnlyByHand(version))
    return [{node: null, code: 'no-trigger', message: 'it has no trigger but a manual one'}]
  const issues = new Set(version.triggers.flatMap(({planned}) => version.plan.issuesFrom(planned.node.name)))
  return [...issues].map(({node: {name}, message}) => ({
    node: name,
    code: 'unfinished-node',
    message: `node "${name}" is not ready: ${message}`,
  }))
}

function hasComputedSchedule(version: Version): boolean {
  const timed = [...version.triggersOf('schedule'), ...version.triggersOf('poll')]
  return timed.some(({planned}) => expressionsIn(planned.node.parameters).length > 0)
}

function scheduleProblems(version: Version, environment: EnvironmentParts): Promise<Problem[]> {
  const ticksOf = async ({planned, trigger}: PlannedTrigger<'poll'>): Promise<unknown> => {
    const node = new TriggerNode(planned, version, environment)
    return trigger.ticks(planned.node, await node.parameters(), node.timezone)
  }
  return Promise.all([schedulesOf(version, environment), ...version.triggersOf('poll').map(ticksOf)]).then(
    () => [],
    (error) => [{node: null, code: 'wrong-schedule', message: messageOf(error)}],
  )
}

function pathTaken({planned: {node}, endpoint}: Route, rival: Route): Problem {
  const owner = `node "${rival.planned.node.name}" of "${rival.version.definition.name}"`
  const message = `node "${node.name}" listens at ${signatureOf(endpoint)}, as ${owner} does`
  return {node: node.name, code: 'path-taken', message}
}

/** Says which workflow of several was refused, so that the caller can name its file. */
export class WorkflowRefused extends BatonError {
  constructor(
    readonly workflowId: string,
    name: string,
    {code, message}: Problem,
  ) {
    super(code === 'path-taken' ? 'conflict' : 'invalid', code, `Workflow "${name}" cannot be published: ${message}.`)
  }

  in(file: string | null | undefined): BatonError {
    return new BatonError(this.refusal, this.code, `${file}: ${this.message}`, {cause: this})
  }
}
