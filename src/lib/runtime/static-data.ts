import type {Database} from '../store/database.js'
import {loadStaticData, mergeStaticData, type StaticChanges} from '../store/queries/workflows.js'
import type {JsonObject} from '../support/json.js'
import {patiently} from './patience.js'

/**
 * A workflow's static data as one holder sees it. Only the entries that it changed are saved, so an execution cannot
 * undo what a trigger of the same workflow has noted meanwhile.
 */
export class HeldStaticData {
  private loading: Promise<JsonObject> | undefined
  private value: JsonObject = {}
  /** The JSON of each entry, as it was loaded or last handed out as a change. */
  private known = new Map<string, string>()

  constructor(
    private readonly workflowId: string,
    private readonly database: Database,
  ) {}

  /** To be changed in place. */
  load(): Promise<JsonObject> {
    this.loading ??= patiently(() => this.database.read(() => loadStaticData(this.workflowId))).then((json) => {
      this.value = JSON.parse(json ?? '{}')
      this.known = entriesOf(this.value)
      return this.value
    })
    return this.loading
  }

  changes(): StaticChanges | undefined {
    const now = entriesOf(this.value)
    const keys = [...new Set([...this.known.keys(), ...now.keys()])].filter(
      (key) => now.get(key) !== this.known.get(key),
    )
    if (keys.length === 0) return undefined
    return {
      workflowId: this.workflowId,
      entries: keys.map((key) => [key, JSON.parse(now.get(key) ?? 'null') ?? undefined]),
    }
  }

  /** The changes, for a holder that goes on after it has saved them. */
  takeChanges(): StaticChanges | undefined {
    const changes = this.changes()
    this.known = entriesOf(this.value)
    return changes
  }

  async save(): Promise<void> {
    const changes = this.takeChanges()
    if (changes) await this.database.writePatiently(() => mergeStaticData(changes))
  }
}

function entriesOf(data: JsonObject): Map<string, string> {
  return new Map(Object.entries(data).map(([key, value]) => [key, JSON.stringify(value)]))
}
