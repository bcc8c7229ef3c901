import type {Database} from '../../store/database.js'
import {patiently} from '../../store/patience.js'
import {loadStaticData, mergeStaticData, type StaticChange} from '../../store/queries/static-data.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'

/** A workflow's static data as one holder sees it: as it was loaded, with the holder's own changes. */
export class HeldStaticData {
  private loading: Promise<JsonObject> | undefined
  private value: JsonObject = {}
  /** The JSON that was loaded, or last handed out as a change. */
  private known = '{}'

  constructor(
    private readonly workflowId: string,
    private readonly database: Database,
  ) {}

  /** To be changed in place. */
  load(): Promise<JsonObject> {
    this.loading ??= patiently(() => this.database.read(() => loadStaticData(this.workflowId))).then((json = '{}') => {
      this.known = json
      this.value = JSON.parse(json)
      return this.value
    })
    return this.loading
  }

  /** What has changed since the last call, for the caller to commit. */
  takeChange(): StaticChange | undefined {
    const [before, after] = [this.known, JSON.stringify(this.value)]
    if (after === before || withoutEmptyScopes(this.value) === withoutEmptyScopes(JSON.parse(before))) return undefined
    this.known = after
    return {workflowId: this.workflowId, before, after}
  }

  async save(): Promise<void> {
    const change = this.takeChange()
    if (change) await this.database.writePatiently(() => mergeStaticData(change))
  }
}

/** Merely asking for a scope makes an empty one, which is no change. */
function withoutEmptyScopes(data: JsonObject): string {
  return JSON.stringify(Object.entries(data).filter(([, scope]) => !isJsonObject(scope) || Object.keys(scope).length))
}
