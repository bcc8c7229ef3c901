import type {Wake} from '../../engine/host.js'
import type {Database} from '../../store/database.js'
import type {Claim} from '../../store/execution-row.js'
import {checkpoint, committingNode} from '../../store/queries/progress.js'
import type {StaticChange} from '../../store/queries/static-data.js'
import type {RunEncoder} from '../../store/run-codec.js'
import type {Query} from '../../store/sql.js'

/** Saves a running execution. Each save builds on the one before, so it is written only after that. */
export class Progress {
  /** Whether a node has finished since the last save. */
  isUnsaved = false
  /** The last save, while it is under way. It rejects if that, or one before it, has failed. */
  saving: Promise<unknown> | undefined
  private staticData: StaticChange | undefined

  constructor(
    private readonly claim: Claim,
    private readonly encoder: RunEncoder,
    private readonly database: Database,
  ) {}

  get carriesStaticData(): boolean {
    return this.staticData !== undefined
  }

  /** A finished node's change goes with the next save, whichever kind that is. */
  carry(staticData: StaticChange): void {
    this.staticData = staticData
  }

  takeStaticData(): StaticChange | undefined {
    const {staticData} = this
    this.staticData = undefined
    return staticData
  }

  /** Says whether the claim still holds. */
  save(sleepsTill: number | undefined): Promise<boolean> {
    const [save, staticData] = [this.encoder.append(), this.takeStaticData()]
    return this.write(() => checkpoint(this.claim, save, {sleepsTill, staticData}))
  }

  saveNodeResult(result: Wake, staticData: StaticChange): Promise<boolean | 'conflict'> {
    return this.write(committingNode(this.claim, this.encoder.append(), staticData, result))
  }

  private async write<T>(make: () => Query<T>): Promise<T> {
    const commit = (): Promise<T> => this.database.writePatiently(make)
    const saving = this.saving ? this.saving.then(commit) : commit()
    this.saving = saving
    this.isUnsaved = false
    const result = await saving
    if (this.saving === saving) this.saving = undefined
    return result
  }
}
