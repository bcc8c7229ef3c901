import {nodeRunOf} from '../../engine/effects.js'
import type {Wake} from '../../engine/host.js'
import type {Database} from '../../store/database.js'
import type {NotedEffect} from '../../store/queries/effects.js'
import {checkpoint, committingNode, type SideChanges} from '../../store/queries/progress.js'
import type {StaticChange} from '../../store/queries/static-data.js'
import type {Query} from '../../store/sql.js'
import type {Assignment} from '../admission/launch.js'
import type {Stop} from './stop.js'

type Note = readonly [place: string, row: () => NotedEffect]

interface EffectChanges {
  readonly dropped: string[]
  readonly noted: Map<Note[0], Note[1]>
  /** What was noted for the node runs that have been dropped since. It is needed only if those cannot be saved. */
  readonly outdated: Note[]
}

/**
 * Saves a running execution, and stops it if a save fails or finds its claim gone. Each save builds on the one before,
 * so it is written only after that.
 */
export class Progress {
  private hasChanged = false
  /** The last save, while it is under way. It rejects if that, or one before it, has failed. */
  private saving: Promise<unknown> | undefined
  private nextSave: Promise<void> | undefined
  private owed: NodeJS.Immediate | undefined
  private staticData: StaticChange | undefined
  /** Whether a change to static data has ever been noted. A save may have taken it along, and not yet committed it. */
  private hasNotedStaticData = false
  private effects: EffectChanges | undefined

  constructor(
    private readonly assignment: Pick<Assignment, 'id' | 'epoch' | 'encoder'>,
    private readonly database: Database,
    private readonly stop: Stop,
  ) {}

  /** Whether anything has happened since the last save began. */
  get isUnsaved(): boolean {
    return this.hasChanged
  }

  /** Whether `saveShortly` has been asked for, and no save has begun since. */
  get isOwed(): boolean {
    return this.owed !== undefined
  }

  /** Whether a save is under way, or is waiting for one that is. */
  get isSaving(): boolean {
    return this.saving !== undefined || this.nextSave !== undefined
  }

  /** Resolves when those saves are committed, and rejects if one has failed. */
  async untilSaved(): Promise<void> {
    await this.nextSave
    await this.saving
  }

  noteNodeRun(): void {
    this.hasChanged = true
  }

  noteStaticData(change: StaticChange): void {
    this.staticData = change
    this.hasNotedStaticData = true
  }

  /** Await it before reading static data, which must show what the execution's earlier nodes have changed. */
  saveStaticData(): Promise<void> | undefined {
    if (!this.hasNotedStaticData) return undefined
    return this.staticData ? this.save() : this.saving?.then(nothing, nothing)
  }

  /** The row is made only if it is saved: most results are dropped first, when their node finishes. */
  noteEffect(place: string, row: () => NotedEffect): void {
    this.effectChanges().noted.set(place, row)
  }

  dropEffects(nodeRun: string): void {
    const {dropped, noted, outdated} = this.effectChanges()
    dropped.push(nodeRun)
    for (const note of noted) {
      if (nodeRunOf(note[0]) !== nodeRun) continue
      noted.delete(note[0])
      outdated.push(note)
    }
  }

  /** For a run object that cannot be saved. A retry goes on from the last save, and needs the results that came after it. */
  keepDroppedEffects(): void {
    const {effects} = this
    if (effects) this.effects = {dropped: [], noted: new Map([...effects.outdated, ...effects.noted]), outdated: []}
  }

  /** What has been noted goes with the next save, whichever kind that is. */
  takeSideChanges(): SideChanges {
    const {staticData, effects} = this
    this.cancelOwed()
    this.staticData = this.effects = undefined
    this.hasChanged = false
    const noted = effects ? Array.from(effects.noted.values(), (row) => row()) : []
    return {staticData, effects: effects && {dropped: effects.dropped, noted}}
  }

  async save(sleepsTill?: number): Promise<void> {
    if (this.stop.reason) return
    try {
      const [save, sideChanges] = [this.assignment.encoder.next(), this.takeSideChanges()]
      await this.write(() => checkpoint(this.assignment, save, sideChanges, sleepsTill))
    } catch (fault) {
      // What cannot be serialized has been taken from the changes, so nothing may build on this save.
      this.stop.fail(fault)
    }
  }

  /** Like `save`, but all who ask while another is under way share the next one. */
  saveSoon(): Promise<void> {
    const saveNext = (): Promise<void> | undefined => {
      this.nextSave = undefined
      // Another save may have taken the changes along.
      return this.hasChanged ? this.save() : this.saving?.then(nothing, nothing)
    }
    this.nextSave ??= Promise.resolve(this.saving).then(saveNext, saveNext)
    return this.nextSave
  }

  /** Saves at the end of this turn of the event loop, unless another save has begun by then, as one usually has. */
  saveShortly(): void {
    this.owed ??= setImmediate(() => void this.saveSoon())
  }

  /** Once the loop has been left, what is noted goes with the last save, and no other may come between. */
  cancelOwed(): void {
    clearImmediate(this.owed)
    this.owed = undefined
  }

  /** Commits a node's change to static data together with its result, unless another's change has come between. */
  saveNodeResult(result: Wake, staticData: StaticChange): Promise<boolean | 'conflict'> {
    const {effects} = this.takeSideChanges()
    return this.write(committingNode(this.assignment, this.assignment.encoder.next(), {staticData, effects}, result))
  }

  private effectChanges(): EffectChanges {
    this.hasChanged = true
    this.effects ??= {dropped: [], noted: new Map(), outdated: []}
    return this.effects
  }

  private async write<T>(make: () => Query<T | false>): Promise<T | false> {
    const commit = (): Promise<T | false> => this.database.writePatiently(make)
    const saving = this.saving ? this.saving.then(commit) : commit()
    this.saving = saving
    try {
      const outcome = await saving
      if (this.saving === saving) this.saving = undefined
      if (outcome === false) this.stop.request('withdrawn')
      return outcome
    } catch (fault) {
      this.stop.fail(fault)
      return false
    }
  }
}

function nothing(): void {}
