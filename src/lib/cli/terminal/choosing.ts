import {Args} from '@oclif/core'
import type {WorkflowSummary} from '../../http/api/operator.js'
import {BatonError} from '../../support/errors.js'
import {suggestion} from '../../support/suggestion.js'
import type {ApiClient} from '../api/client.js'
import {wrongUsage} from '../bases/base-command.js'
import {canAsk, pick} from './prompts.js'
import {columns, plain} from './style.js'

/** Completion knows these by the names `workflow` and `id`. */
export const workflowArg = Args.string({description: 'The id or name of a workflow', ignoreStdin: true})
export const executionArg = Args.string({description: 'The id of an execution', ignoreStdin: true})

/** Call it before connecting, so that wrong usage is reported as such whatever state the instance is in. */
export function requireUnlessAsking(given: unknown, what: string): void {
  if (!given && !canAsk()) throw wrongUsage(`Give ${what}.`)
}

/** Finds a workflow by its id or name, and offers a list when neither was given. */
export async function chooseWorkflow(api: ApiClient, given: string | undefined): Promise<WorkflowSummary> {
  const all = await api.workflows()
  if (given) return findWorkflow(all, given)
  requireUnlessAsking(given, 'the id or name of a workflow')
  const offered = all.filter(({isArchived}) => !isArchived)
  if (offered.length === 0) throw new BatonError('notFound', 'no-workflow', 'There is no workflow to choose from.')
  const lines = columns(offered.map(({id, name, active}) => [plain(name, 50), plain(id), active ? 'published' : '']))
  return pick(
    'Which workflow?',
    offered.map((value, at) => ({value, name: lines[at] as string})),
  )
}

async function findWorkflow(all: readonly WorkflowSummary[], given: string): Promise<WorkflowSummary> {
  const fold = (name: string): string => name.normalize().trim().toLowerCase()
  const [match, ...others] =
    [
      all.filter(({id}) => id === given),
      all.filter(({name, isArchived}) => name === given && !isArchived),
      all.filter(({name}) => fold(name) === fold(given)),
    ].find((matches) => matches.length > 0) ?? []
  if (match && others.length === 0) return match
  if (match) {
    const ids = [match, ...others].map(({id}) => id).join(', ')
    throw new BatonError('conflict', 'ambiguous-name', `Several workflows are called "${given}". Give an id: ${ids}.`)
  }
  const hint = await suggestion(
    given,
    all.flatMap(({id, name}) => [name, id]),
  )
  throw new BatonError('notFound', 'no-workflow', `There is no workflow "${given}".${hint}`)
}
