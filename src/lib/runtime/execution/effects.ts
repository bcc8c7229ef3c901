import {nodeRunName, nodeRunOf} from '../../engine/effects.js'
import type {ChildRequest, ChildResult, Effect, EffectLog, Place} from '../../engine/host.js'
import type {Scope} from '../../expressions/scope.js'
import type {Database} from '../../store/database.js'
import {fileIdsIn} from '../../store/file-ids.js'
import {patiently} from '../../store/patience.js'
import {type EffectRow, effectsOf} from '../../store/queries/effects.js'
import {escapeControls} from '../../support/log.js'
import type {Assignment} from '../admission/launch.js'
import type {Secrets} from '../credentials/secrets.js'
import {effectLabel, type Vault} from '../credentials/vault.js'
import type {NodeStaticData} from './node-static-data.js'
import type {Progress} from './progress.js'
import {type Stop, stopped} from './stop.js'

const MAX_LABEL_LENGTH = 200

export interface ChildCall extends ChildRequest {
  /** Where an awaited child's result goes among its parent's effects. */
  readonly place?: string
  /** The child that was started at this place before a loss or a retry, and is to go on from where it stood. */
  readonly unfinishedChild?: string
}

export interface EffectParts {
  readonly assignment: Pick<Assignment, 'id' | 'recovery'>
  readonly database: Database
  readonly progress: Progress
  readonly stop: Stop
  readonly staticData: NodeStaticData
  readonly secrets: Secrets
  readonly vault: Vault
  /** Of the parent that awaits this execution in this process. */
  readonly parent: Effects | undefined
  /** Says that the execution may be idle from now on, and gives the function that takes that back. */
  noteWait(): () => void
  startChild(call: ChildCall): Promise<ChildResult>
}

/** One execution's calls to the outside world: each is committed as begun, and its result kept until its node is done. */
export class Effects implements EffectLog {
  /** The node runs that may have rows, and have not finished. */
  private open: Set<string> | undefined
  /** What earlier turns of the execution left, by place. */
  private saved: Map<string, EffectRow> | undefined
  private hasCalledOut = false
  private isClosed = false
  private endWait: (() => void) | undefined

  constructor(private readonly parts: EffectParts) {}

  /** For an execution that has run before. */
  async load(): Promise<void> {
    const {assignment, database} = this.parts
    const rows = await patiently(() => database.read(() => effectsOf(assignment.id)))
    this.saved = new Map(rows.map((row) => [row.place, row]))
    for (const {place} of rows) this.keepOpen(nodeRunOf(place))
  }

  takeSaved({name}: Place): {value: unknown} | undefined {
    const row = this.saved?.get(name)
    if (!row?.result || row.kind === 'unfinished-child') return undefined
    this.saved?.delete(name)
    return row.kind === 'child'
      ? {value: JSON.parse(row.result)}
      : JSON.parse(this.parts.vault.unseal(row.result, effectLabel(name)))
  }

  async begin(place: Place, effect: Effect): Promise<void> {
    if (this.isClosed || this.parts.stop.reason) throw stopped()
    this.keepOpen(place.nodeRun)
    this.note(place, effect, undefined)
    await this.commitBefore(this.parts.progress.saveSoon())
  }

  finish(place: Place, effect: Effect, value: unknown): void {
    // Code may have ended without awaiting its call.
    if (!this.open?.has(place.nodeRun)) return
    this.note(place, effect, {value})
    this.parts.progress.saveShortly()
  }

  retract(place: Place, effect: Effect): void {
    if (this.open?.has(place.nodeRun)) this.note(place, effect, undefined)
  }

  async startChild(request: ChildRequest, place?: Place): Promise<ChildResult> {
    const {assignment, progress, startChild} = this.parts
    if (!place) return startChild(request)
    // A saved result means something only beside the input that it came from.
    if ((request.isOneOfMany || assignment.recovery) && progress.isUnsaved) await progress.save()
    const unfinishedChild = this.saved?.get(place.name)?.result ?? undefined
    this.saved?.delete(place.name)
    const result = await startChild({...request, place: place.name, unfinishedChild})
    if (this.needsResultOf(request)) this.keepOpen(place.nodeRun)
    return result
  }

  /** Whether a child that returns to this process has to save its result too, in case the node runs again. */
  needsResultOf({isOneOfMany}: Pick<ChildRequest, 'isOneOfMany'>): boolean {
    return isOneOfMany || this.hasCalledOut || this.parts.assignment.recovery !== undefined
  }

  async forget(nodeRun: string): Promise<void> {
    if (this.drop(nodeRun)) await this.parts.progress.save()
  }

  /** Before a wait in place. If the process is lost during one that has a `till`, it goes on elsewhere at that time. */
  beforeWaiting(till?: number): Promise<void> {
    return this.commitBefore(this.parts.progress.save(till))
  }

  /** Whether this run of a node has called out already: in an earlier turn, or before a sub-node ran. */
  hasBegunFor(scope: Scope): boolean {
    return Boolean(this.open?.size && this.open.has(nodeRunName(scope)))
  }

  /** Says whether the node has reached the outside world, so that its run must be saved before the next one starts. */
  nodeFinished(scope: Scope, isDone: boolean): boolean {
    const {hasCalledOut} = this
    if (isDone && this.open?.size) this.drop(nodeRunName(scope))
    this.hasCalledOut = false
    this.stopWaiting()
    return hasCalledOut
  }

  /** Call it when the execution has left the loop. What is noted by then goes with its last save. */
  close(): void {
    this.isClosed = true
    this.stopWaiting()
    this.open = undefined
    this.parts.progress.cancelOwed()
  }

  /** The ancestors that await this execution are saved with it, so that after a crash they all show where they stood. */
  private async commitBefore(ownSave: Promise<void>): Promise<void> {
    this.endWait ??= this.parts.noteWait()
    const saves = [ownSave]
    for (let each: Effects | undefined = this; each; each = each.parts.parent) {
      each.hasCalledOut = true
      each.parts.staticData.noteCallOut()
      if (each !== this && each.parts.progress.isUnsaved) saves.push(each.parts.progress.save())
    }
    await Promise.all(saves)
    this.parts.stop.throwIfRequested()
  }

  /** A result is sealed, since it may hold a token that the node uses and never puts out. */
  private note({name}: Place, {label, isRepeatable}: Effect, result: {value: unknown} | undefined): void {
    const {progress, secrets, vault} = this.parts
    progress.noteEffect(name, () => {
      const json = result && JSON.stringify(result)
      return {
        place: name,
        kind: isRepeatable ? 'repeatable' : 'unrepeatable',
        label: escapeControls(secrets.maskPlain(label).slice(0, MAX_LABEL_LENGTH)),
        result: json ? vault.seal(json, effectLabel(name)) : null,
        fileIds: fileIdsIn(json ?? ''),
      }
    })
  }

  private stopWaiting(): void {
    this.endWait?.()
    this.endWait = undefined
  }

  private keepOpen(nodeRun: string): void {
    this.open ??= new Set()
    this.open.add(nodeRun)
  }

  private drop(nodeRun: string): boolean {
    if (!this.open?.delete(nodeRun)) return false
    this.parts.progress.dropEffects(nodeRun)
    for (const place of this.saved?.keys() ?? []) if (nodeRunOf(place) === nodeRun) this.saved?.delete(place)
    return true
  }
}
