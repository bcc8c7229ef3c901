import type {Json, JsonObject} from '../../support/json.js'
import type {CodeInput} from '../code-protocol.js'

export interface SqlJob {
  readonly query: string
  readonly values: readonly Json[]
  /** `input1`, `input2` and so on. */
  readonly tables: readonly (readonly JsonObject[])[]
}

/** `origins` has, for each row, the table and place of the rows that it was made from, where the query tells that. */
export type SqlAnswer =
  | {readonly failure: string}
  | {readonly rows: JsonObject[]; readonly origins: ([input: number, item: number][] | null)[]}

/** Its answer is a `CodeAnswer`. */
export interface PythonJob extends Omit<CodeInput, 'dialect' | 'nodeName'> {
  readonly source: string
  /** `pythonNative` gives plain lists and dicts. The older `python` has helpers, and fields as attributes. */
  readonly isNative: boolean
  readonly nodeName: string
  readonly variables?: JsonObject
  /** Epoch milliseconds, by the execution's clock. */
  readonly now: number
  /** Of the workflow's time zone, now. */
  readonly offsetMinutes: number
}
