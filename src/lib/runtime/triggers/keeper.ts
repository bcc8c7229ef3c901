import {registeredWorkflows} from '../../store/queries/registrations.js'
import {messageOf} from '../../support/errors.js'
import type {Revision} from '../workflows/deployment.js'
import type {Version} from '../workflows/versions.js'
import type {TriggerParts} from './kept-trigger.js'

interface Kept {
  /** The version and the time of its publishing; nothing for a workflow that is only being taken back. */
  readonly key: string | undefined
  readonly stop: AbortController
  readonly stopped: Promise<void>
}

function needsKeeping({triggers}: Version): boolean {
  return triggers.some(
    ({trigger}) =>
      ['poll', 'listen', 'publishing'].includes(trigger.kind) || (trigger.kind === 'call' && trigger.registration),
  )
}

/** The leader's care of the triggers that deal with outside services: they poll, listen, or register a webhook. So too of those that a publish starts. */
export class TriggerKeeper {
  private readonly kept = new Map<string, Kept>()
  private reconciledWith: Revision | undefined

  constructor(private readonly parts: TriggerParts) {}

  async reconcile(): Promise<void> {
    const {database, deployment, versions} = this.parts
    const revision = deployment.current
    if (revision === this.reconciledWith) return
    const wanted = new Set<string>()
    for (const {workflowId, versionId, publishedAt} of revision.published.values()) {
      const version = await versions.get(versionId)
      // A workflow whose package is missing here keeps its registration until that is back.
      if (version.problems.length > 0) wanted.add(workflowId)
      if (version.problems.length > 0 || !needsKeeping(version)) continue
      wanted.add(workflowId)
      this.replace(workflowId, `${versionId}:${publishedAt}`, version)
    }
    const leftOver = this.reconciledWith ? [] : await database.read(registeredWorkflows)
    for (const id of [...this.kept.keys(), ...leftOver]) if (!wanted.has(id)) this.replace(id, undefined, undefined)
    this.reconciledWith = revision
  }

  /** Webhooks stay registered, for the next leader. */
  async stop(): Promise<void> {
    const kept = [...this.kept.values()]
    for (const {stop} of kept) stop.abort()
    await Promise.all(kept.map(({stopped}) => stopped))
  }

  /** A workflow's new triggers start only when its old ones have stopped. */
  private replace(workflowId: string, key: string | undefined, version: Version | undefined): void {
    const before = this.kept.get(workflowId)
    if (before && before.key === key) return
    before?.stop.abort()
    const stop = new AbortController()
    const isUpdate = this.reconciledWith?.published.has(workflowId)
    const published = version && key ? {version, publishing: {key, isUpdate}} : undefined
    const keep = async (): Promise<void> => {
      await before?.stopped
      const {keepTriggers} = await import('./kept-workflow.js')
      if (!stop.signal.aborted) await keepTriggers(workflowId, published, this.parts, stop.signal)
      if (!version && this.kept.get(workflowId)?.stop === stop) this.kept.delete(workflowId)
    }
    const stopped = keep().catch((error) => {
      if (!stop.signal.aborted) this.parts.log.error(`Triggers have stopped: ${messageOf(error)}`, {workflowId})
    })
    this.kept.set(workflowId, {key, stop, stopped})
  }
}
