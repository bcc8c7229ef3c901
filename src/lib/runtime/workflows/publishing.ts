import {BatonError, messageOf} from '../../support/errors.js'
import type {EnvironmentParts} from '../execution/node-environment.js'
import {schedulesOf} from '../triggers/schedules.js'
import {TriggerNode} from '../triggers/trigger-node.js'
import type {Revision} from './deployment.js'
import {routesOf, signatureOf} from './routes.js'
import type {PlannedTrigger, Version} from './versions.js'

export function startsOnlyByHand(version: Version): boolean {
  return version.triggers.every(({trigger}) => trigger.kind === 'manual' || trigger.kind === 'evaluation')
}

/** The ids of the stored workflows that a version is known to call. */
export function calleesOf({plan}: Version): string[] {
  return [...plan.nodes.values()].flatMap(({node, type}) => (!node.disabled && type?.callee?.(node)) || [])
}

/** Refuses versions that are to be published together, unless each can run beside all that stays published. */
export async function assertPublishable(
  versions: readonly Version[],
  revision: Revision,
  environment: EnvironmentParts,
): Promise<void> {
  if (versions.length === 0) return
  const ids = new Set(versions.map(({workflowId}) => workflowId))
  const staying = (await revision.publishedVersions()).filter(({workflowId}) => !ids.has(workflowId))
  const taken = new Map(staying.flatMap(routesOf).map((route) => [signatureOf(route.endpoint), route]))
  for (const version of versions) {
    await assertReady(version, environment)
    const callee = calleesOf(version).find((id) => !ids.has(id) && !revision.published.has(id))
    if (callee) throw refusal(version, 'unpublished-callee', `it calls workflow ${callee}, which is not published`)
    for (const route of routesOf(version)) {
      const signature = signatureOf(route.endpoint)
      const rival = taken.get(signature)
      if (rival) {
        const owner = `node "${rival.planned.node.name}" of "${rival.version.definition.name}"`
        const why = `node "${route.planned.node.name}" listens at ${signature}, as ${owner} does`
        throw refusal(version, 'path-taken', why, 'conflict')
      }
      taken.set(signature, route)
    }
  }
}

async function assertReady(version: Version, environment: EnvironmentParts): Promise<void> {
  const ticksOf = async ({planned, trigger}: PlannedTrigger<'poll'>): Promise<unknown> => {
    const node = new TriggerNode(planned, version, environment)
    return trigger.ticks(planned.node, await node.parameters(), node.timezone)
  }
  const [problem] = version.problems
  if (problem) throw refusal(version, problem.code, problem.message)
  if (startsOnlyByHand(version)) throw refusal(version, 'no-trigger', 'it has no trigger but a manual one')
  const [issue] = version.triggers.flatMap(({planned}) => version.plan.issuesFrom(planned.node.name))
  if (issue) throw refusal(version, 'unfinished-node', `node "${issue.node.name}" is not ready: ${issue.message}`)
  await Promise.all([schedulesOf(version, environment), ...version.triggersOf('poll').map(ticksOf)]).catch((error) => {
    throw refusal(version, 'wrong-schedule', messageOf(error))
  })
}

function refusal(version: Version, code: string, why: string, kind: 'invalid' | 'conflict' = 'invalid'): BatonError {
  return new WorkflowRefused(
    version.workflowId,
    kind,
    code,
    `Workflow "${version.definition.name}" cannot be published: ${why}.`,
  )
}

/** Says which workflow of several was refused, so that the caller can name its file. */
export class WorkflowRefused extends BatonError {
  constructor(
    readonly workflowId: string,
    ...rest: ConstructorParameters<typeof BatonError>
  ) {
    super(...rest)
  }
}
