import type {Json} from '../support/json.js'

/** An HTTP request that failed, and what the service answered if it did. */
export interface Transcript {
  readonly request: {readonly method: string; readonly url: string; readonly headers: Json; readonly body?: Json}
  readonly response?: {readonly status: number; readonly headers: Json; readonly body?: Json}
}

/** What the node that failed an execution was working with. As it is stored, it is bounded and masked. */
export interface Evidence extends Partial<Transcript> {
  /** The item that the error names, or else the first. */
  readonly itemIndex: number
  readonly itemCount: number
  readonly input?: Json
  /** Those that the author wrote, with the values that their expressions had for that item. */
  readonly parameters?: Json
}
