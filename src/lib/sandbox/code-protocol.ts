import type {Snapshot} from '../expressions/snapshot.js'
import type {Json, JsonObject} from '../support/json.js'
import type {Item} from '../workflow/items.js'

/** The node for which code was written. Each gives it slightly different globals. */
export type Dialect = 'code' | 'function' | 'functionItem'

export interface CodeInput {
  readonly snapshot: Snapshot
  readonly dialect: Dialect
  readonly perItem: boolean
  readonly continueOnFail: boolean
  readonly nodeName: string
  readonly staticData?: JsonObject
}

export interface CodeFailure {
  readonly message: string
  readonly description?: string
  readonly line?: number
}

/** How one call of the code ended. */
export interface CodeResult {
  readonly value?: Json
  /** The item's binary data as Function Item left it. */
  readonly binary?: Item['binary']
  /** What the code threw. */
  readonly failure?: CodeFailure
  /** Why what it returned cannot leave the sandbox. */
  readonly invalid?: string
}

export interface CodeAnswer {
  readonly results: CodeResult[]
  /** What the references in `results` stand for, if they have any. */
  readonly texts?: readonly string[]
  readonly logs: string[]
  readonly staticData?: JsonObject
  readonly customData?: JsonObject
}
