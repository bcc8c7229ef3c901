import type {Wake} from '../../engine/host.js'
import type {PlannedNode} from '../../engine/plan.js'
import type {Resumable, ResumeEndpoint} from '../../engine/trigger.js'
import {ANY, mergeNeeds} from '../../expressions/needs.js'
import {compileTemplate, expressionsIn} from '../../expressions/template.js'
import type {Ending} from '../../nodes/forms/ending.js'
import type {Form} from '../../nodes/forms/form.js'
import {isEnding, isFormNode, waitsOnForm} from '../../nodes/forms/sequence.js'
import type {Database} from '../../store/database.js'
import type {ExecutionRow} from '../../store/execution-row.js'
import {type WakeRequest, wake} from '../../store/queries/admission.js'
import type {MaybePromise} from '../../support/async.js'
import {BatonError} from '../../support/errors.js'
import type {JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import type {Queues} from '../admission/queues.js'
import type {StoredRuns} from '../data/stored-runs/stored-runs.js'
import type {Earlier, Sight} from '../data/stored-runs/tasks.js'
import type {EnvironmentParts} from '../execution/node-environment.js'
import {TriggerNode} from '../triggers/trigger-node.js'
import type {Version, Versions} from '../workflows/versions.js'
import {Questions} from './questions.js'
import type {ResumeUrls} from './resume-urls.js'

/** An execution that waits for a call: at which node, and where the call is to come. */
export interface AwaitedCall {
  readonly version: Version
  readonly planned: PlannedNode
  readonly resumable: Resumable
  readonly earlier: Earlier
  readonly timezone: string
  parameters(): MaybePromise<JsonObject>
  /** They may come from expressions, which may fail. */
  endpoints(): Promise<ResumeEndpoint[]>
}

/** Names the form that an execution waits on, as a question's id does. */
export const pageIdOf = ({epoch}: ExecutionRow): string => `page-${epoch}`

export interface PauseParts {
  readonly database: Database
  readonly storedRuns: StoredRuns
  readonly versions: Versions
  readonly queues: Queues
  readonly resumeUrls: ResumeUrls
  readonly environment: EnvironmentParts
}

/** Who waits for what, and how a wait is ended. Routes and commands both ask here. */
export class Pauses {
  readonly questions: Questions

  constructor(private readonly parts: PauseParts) {
    this.questions = new Questions(parts)
  }

  /** Gives nothing unless the execution is waiting for a call. */
  async callAwaitedBy({id, status, waitFor, versionId}: ExecutionRow): Promise<AwaitedCall | undefined> {
    if (status !== 'waiting' || waitFor !== 'call') return undefined
    const {storedRuns, versions, environment} = this.parts
    const version = await versions.get(versionId)
    const candidates = [...version.plan.nodes.values()].filter(({type}) => type?.resumable)
    const sights = candidates.map(({node, type}) => ({
      node: node.name,
      ...(type?.resumable?.keepsParameters ? {keepsParameters: true} : sightOf(node.parameters)),
    }))
    const seen = (await storedRuns.read('earlier', id, sights))?.result
    const planned = candidates.find(({node}) => node.name === seen?.node)
    const resumable = planned?.type?.resumable
    if (!seen || !planned || !resumable) return undefined
    const {node} = planned
    const seenBy = async (fields: JsonObject): Promise<Earlier> =>
      (await storedRuns.read('earlier', id, [{node: node.name, ...sightOf(fields)}]))?.result ?? seen
    const earlier = {...seen, seenBy}
    const asked = new TriggerNode(planned, version, environment, {earlier})
    const parameters = (): MaybePromise<JsonObject> => seen.kept ?? asked.parameters()
    return {
      version,
      planned,
      resumable,
      earlier,
      timezone: asked.timezone,
      parameters,
      endpoints: async () => resumable.endpoints(node, await parameters()),
    }
  }

  /** Whether the execution's workflow has a Form node. */
  async hasFormNode({versionId}: ExecutionRow): Promise<boolean> {
    return (await this.parts.versions.get(versionId)).definition.nodes.some(isFormNode)
  }

  /** The ending of its form, if the execution has gone on from one. */
  async endingPassedBy({id, versionId}: ExecutionRow): Promise<Ending | undefined> {
    const {storedRuns, versions} = this.parts
    const endings = (await versions.get(versionId)).definition.nodes.filter(isEnding).map(({name}) => name)
    if (endings.length === 0) return undefined
    return (await storedRuns.read('keptByWoken', id, endings))?.result.kept as Ending | undefined
  }

  /** Gives nothing unless the call that is awaited is the post of a form. */
  async formOf({planned: {node}, parameters}: AwaitedCall): Promise<Form | undefined> {
    if (!waitsOnForm(node)) return undefined
    return (await import('../../nodes/forms/form.js')).formOf(node, await parameters())
  }

  async resumeUrlOf(row: ExecutionRow): Promise<string | undefined> {
    const open = await this.questions.awaitedBy(row)
    if (open) return (await this.questions.linksTo(open)).page
    const wait = await this.callAwaitedBy(row)
    if (!wait) return undefined
    // Calling the URL tells of an expression that fails, and the execution can be shown all the same.
    const endpoints = await wait.endpoints().catch(() => undefined)
    if (endpoints?.length === 0) return undefined
    const [endpoint] = endpoints ?? []
    return this.parts.resumeUrls.for(row.id, endpoint?.base ?? 'webhook', endpoint?.path)
  }

  /** How an operator's input ends a wait. With `questionId`, only that question is answered. */
  async wakeByInput(row: ExecutionRow, input: readonly JsonObject[], questionId?: string): Promise<Wake> {
    const open = await this.questions.awaitedBy(row)
    const isMeant = questionId === undefined || questionId === (open?.id ?? pageIdOf(row))
    if (!isMeant || (row.waitFor === 'answer' && !open)) {
      throw new BatonError('conflict', 'not-waiting', `Execution ${row.id} is no longer waiting for that answer.`)
    }
    if (open) {
      const {itemForInput} = await import('../../nodes/questions/answers.js')
      return {kind: 'items', items: [itemForInput(open, input, this.parts.environment.clock.now())]}
    }
    const wait = await this.callAwaitedBy(row)
    const items = wait && (await this.itemsFor(wait, input))
    return items ? {kind: 'items', items} : {kind: 'passThrough'}
  }

  private async itemsFor(wait: AwaitedCall, input: readonly JsonObject[]): Promise<Item[] | undefined> {
    const {planned, resumable, timezone} = wait
    const {node} = planned
    const {itemFor} = resumable
    const form = await this.formOf(wait)
    if (!form) return itemFor && input.map((json) => itemFor(node, json))
    const {typedAnswers} = await import('../../nodes/forms/typed-answers.js')
    const {submittedItem} = await import('../../nodes/forms/submission.js')
    return [submittedItem(typedAnswers(input, form), {node, form, timezone})]
  }

  /** Continues a waiting execution, on whichever process takes its job. Says whether this call was the one to do it. */
  async wake(request: WakeRequest): Promise<boolean> {
    const woken = await this.parts.database.write(() => wake(request))
    if (woken) this.parts.queues.enqueue(woken)
    return woken !== undefined
  }
}

/** What the expressions in these fields read, those that a node evaluates itself included. */
function sightOf(fields: JsonObject): Omit<Sight, 'node'> {
  const needs = expressionsIn(fields).flatMap((text) => compileTemplate(text).sandboxed?.needs ?? [])
  if (needs.length === 0) return {}
  const {nodes, input} = mergeNeeds(needs)
  const wholeInput = [...input].some((member) => member !== 'item' && member !== 'first')
  return {reads: {nodes: nodes.has(ANY) ? 'all' : [...nodes.keys()], wholeInput}}
}
